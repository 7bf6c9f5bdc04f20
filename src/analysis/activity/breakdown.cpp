#include "analysis/activity/breakdown.h"

#include <algorithm>

namespace zond {

Involved* Breakdown::Share::involve(const Actor& actor, double part_ns) {
  constexpr size_t kMostInvolved = 32;
  auto known = std::ranges::find(others, actor.comm, [](const Involved& other) { return other.actor.comm; });
  if (known == others.end()) {
    if (others.size() == kMostInvolved) {
      const auto least = std::ranges::min_element(others, {}, &Involved::ns);
      if (least->ns >= part_ns) return nullptr;
      others.erase(least);
    }
    known = others.insert(others.end(), {actor});
  }
  known->ns += part_ns;
  return &*known;
}

Breakdown::Share& Breakdown::add_wait(const CauseKey& key, double ns) {
  Share& share = waits_[key];
  share.ns += ns;
  return share;
}

void Breakdown::add(const Breakdown& more) {
  running_ns_ += more.running_ns_;
  for (const auto& [place, samples] : more.samples_) add_samples(place, samples);
  for (const auto& [key, theirs] : more.waits_) {
    Share& ours = add_wait(key, theirs.ns);
    for (const Involved& other : theirs.others) {
      Involved* same = ours.involve(other.actor, other.ns);
      if (same == nullptr) continue;
      same->note_wait(other.actor, other.longest_ns);
      same->meanwhile.add(other.meanwhile);
    }
  }
}

std::map<CauseKey, Breakdown::Share> Breakdown::shares() const {
  std::map<CauseKey, Share> all = waits_;
  if (running_ns_ <= 0) return all;
  double total = 0;
  for (const auto& [place, samples] : samples_) total += samples;
  if (total == 0) all[{}].ns = running_ns_;
  for (const auto& [place, samples] : samples_) all[{TimeState::cpu, place}].ns += running_ns_ * samples / total;
  return all;
}

}  // namespace zond
