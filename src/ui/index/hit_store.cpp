#include "ui/index/hit_store.h"

#include <algorithm>
#include <array>

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kHitChunkSize = 256 * kKibibyte;

// After it come the record and then the parts that it announces, in this order. Only the entry has a length.
struct [[gnu::packed]] StoredHit {
  uint64_t ts_ns;
  uint32_t site;
  uint32_t size;
  uint16_t cpu;
  Hit::Phase phase;
  bool has_duration : 1;
  bool has_entry : 1;
  bool has_stacks : 1;
  bool is_recorded : 1;
  bool is_unfinished : 1;
};

using StoredStacks = std::array<StackId, 2>;

// In place of a duration.
struct StoredOpenCall {
  Unfinished how;
  bool has_age;
  uint64_t open_ns;
};

}  // namespace

void HitStore::make_room(size_t bytes) {
  if (static_cast<size_t>(limit_ - end_) >= bytes) return;
  const size_t begun = size_ % kGroupSize == 0 ? 0 : end_ - groups_.back();
  const size_t size = std::max(kHitChunkSize, begun + bytes);
  char* chunk = static_cast<char*>(memory_.allocate(size));
  if (begun > 0) groups_.back() = static_cast<char*>(std::memcpy(chunk, groups_.back(), begun));
  end_ = chunk + begun;
  limit_ = chunk + size;
}

void HitStore::add(const Hit& hit) {
  const HitSite& site = *hit.site;
  const bool has_silent_entry = site.probe != nullptr && site.probe->is_silent;
  if (hit.phase == Hit::Phase::entry && has_silent_entry) return;
  if (site.index >= sites_.size()) sites_.resize(site.index + 1);
  sites_[site.index] = &site;

  const Event& event = *hit.event;
  const StoredHit head{event.ts_ns,
                       site.index,
                       static_cast<uint32_t>(event.data.size()),
                       static_cast<uint16_t>(event.cpu),
                       hit.phase,
                       hit.duration_ns.has_value(),
                       has_silent_entry && hit.entry != nullptr,
                       hit.has_stack(),
                       hit.is_recorded,
                       hit.unfinished.has_value()};
  const ByteView entry = head.has_entry ? hit.entry->data : "";
  const StoredStacks stacks{hit.stack, hit.user_stack};
  make_room(sizeof head + event.data.size() + sizeof(StoredOpenCall) + sizeof(uint32_t) + entry.size() + sizeof stacks);
  if (size_++ % kGroupSize == 0) groups_.push_back(end_);

  const auto put = [this](const auto& value) {
    std::memcpy(end_, &value, sizeof value);
    end_ += sizeof value;
  };
  const auto put_part = [&](ByteView bytes) {
    put(static_cast<uint32_t>(bytes.size()));
    end_ += bytes.copy(end_, bytes.size());
  };
  put(head);
  end_ += event.data.copy(end_, event.data.size());
  if (head.has_duration) put(*hit.duration_ns);
  if (head.is_unfinished) put(StoredOpenCall{*hit.unfinished, hit.open_ns.has_value(), hit.open_ns.value_or(0)});
  if (head.has_entry) put_part(entry);
  if (!head.has_stacks) return;
  put(stacks);
  for (const StackId stack : stacks) stacks_.insert(hold(stack));
}

size_t HitStore::first_at(uint64_t ts_ns) const {
  const auto later = std::partition_point(groups_.begin(), groups_.end(),
                                          [&](const char* group) { return load<uint64_t>(group) < ts_ns; });
  size_t number = later == groups_.begin() ? 0 : (later - groups_.begin() - 1) * kGroupSize;
  for (Cursor cursor(*this, number); number < size_ && cursor.next().event->ts_ns < ts_ns;) ++number;
  return number;
}

HitStore::Cursor::Cursor(const HitStore& store, size_t number) : store_(store), number_(number - number % kGroupSize) {
  while (number_ < std::min(number, store.size_)) next();
}

const Hit& HitStore::Cursor::next() {
  if (number_ % kGroupSize == 0) at_ = store_.groups_[number_ / kGroupSize];
  ++number_;
  const auto take = [this](size_t size) { return ByteView(std::exchange(at_, at_ + size), size); };
  const auto take_part = [&] { return take(load<uint32_t>(take(sizeof(uint32_t)).data())); };

  const auto head = load<StoredHit>(take(sizeof(StoredHit)).data());
  event_ = {.ts_ns = head.ts_ns, .cpu = head.cpu};
  store_.info_.formats.decode(take(head.size), event_);
  hit_ = {&event_, store_.sites_[head.site], head.phase};
  if (head.has_duration) hit_.duration_ns = load<uint64_t>(take(sizeof(uint64_t)).data());
  hit_.is_recorded = head.is_recorded;
  if (head.is_unfinished) {
    const auto open = load<StoredOpenCall>(take(sizeof(StoredOpenCall)).data());
    hit_.unfinished = open.how;
    if (open.has_age) hit_.open_ns = open.open_ns;
  }
  if (head.has_entry) {
    entry_ = event_;
    store_.info_.formats.decode(take_part(), entry_);
    hit_.entry = &entry_;
    if (hit_.site->is_span)
      event_ = {head.ts_ns, hit_.site->exit_format, event_.data, head.cpu, entry_.tid, entry_.flags};
    if (hit_.site->is_span) entry_.format = hit_.site->entry_format;
  }
  if (head.has_stacks) {
    const auto stacks = load<StoredStacks>(take(sizeof(StoredStacks)).data());
    hit_.stack = stacks[0];
    hit_.user_stack = stacks[1];
  }
  return hit_;
}

}  // namespace zond
