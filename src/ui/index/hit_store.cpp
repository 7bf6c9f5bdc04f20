#include "ui/index/hit_store.h"

#include <algorithm>
#include <array>

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kHitChunkSize = 128 * kKibibyte;
constexpr uint32_t kSiteOfGap = UINT32_MAX;  // whose record is the number of lost events, or 0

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

void HitStore::spill() {
  spilling_.wait();
  std::swap(filling_, handed_over_);
  filling_.clear();
  spilling_.start();
}

void HitStore::begin_row(uint64_t ts_ns) {
  if (filling_.size() >= kHitChunkSize) spill();
  if (filling_.size() == 0) chunks_.push_back({size_, ts_ns});
  ++size_;
}

void HitStore::finish() {
  spill();
  spilling_.wait();
  file_.finish();
}

void HitStore::add(const Loss& loss) {
  begin_row(loss.until_ns);
  ++gap_count_;
  put(StoredHit{.ts_ns = loss.until_ns, .site = kSiteOfGap, .cpu = static_cast<uint16_t>(loss.cpu)});
  put(loss.count.value_or(0));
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
  begin_row(event.ts_ns);
  put(head);
  filling_.put(event.data);
  if (head.has_duration) put(*hit.duration_ns);
  if (head.is_unfinished) put(StoredOpenCall{*hit.unfinished, hit.open_ns.has_value(), hit.open_ns.value_or(0)});
  if (head.has_entry) {
    put(static_cast<uint32_t>(entry.size()));
    filling_.put(entry);
  }
  if (!head.has_stacks) return;
  put(stacks);
  for (const StackId stack : stacks) stacks_.insert(hold(stack));
}

size_t HitStore::first_at(uint64_t ts_ns) const {
  const auto later = std::ranges::partition_point(chunks_, [&](const Chunk& chunk) { return chunk.ts_ns < ts_ns; });
  size_t number = later == chunks_.begin() ? 0 : later[-1].first;
  for (Cursor cursor(*this); number < size_ && cursor.at(number).ts_ns() < ts_ns;) ++number;
  return number;
}

HitStore::Row HitStore::Cursor::at(size_t number) {
  if (number < number_ || number >= chunk_end_) {
    const auto later = std::ranges::upper_bound(store_.chunks_, number, {}, &Chunk::first);
    store_.file_.read(store_.blocks_[later - store_.chunks_.begin() - 1], chunk_);
    at_ = chunk_.view().data();
    number_ = later[-1].first;
    chunk_end_ = later == store_.chunks_.end() ? store_.size_ : later->first;
  }
  while (number_ < number) next();
  return next();
}

HitStore::Row HitStore::Cursor::next() {
  ++number_;
  const auto take = [this](size_t size) { return ByteView(std::exchange(at_, at_ + size), size); };
  const auto take_part = [&] { return take(load<uint32_t>(take(sizeof(uint32_t)).data())); };

  const auto head = load<StoredHit>(take(sizeof(StoredHit)).data());
  if (head.site == kSiteOfGap) {
    const auto count = load<uint64_t>(take(sizeof(uint64_t)).data());
    loss_ = {.cpu = head.cpu, .count = count != 0 ? std::optional(count) : std::nullopt, .until_ns = head.ts_ns};
    return {.loss = &loss_};
  }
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
  return {&hit_};
}

}  // namespace zond
