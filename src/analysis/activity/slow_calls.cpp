#include "analysis/activity/slow_calls.h"

#include <bit>
#include <cmath>

namespace zond {
namespace {

uint64_t for_each_call(double ns, uint64_t calls) {
  return calls == 0 ? 0 : std::llround(ns / static_cast<double>(calls));
}

Cause cause_of(const CauseKey& key, const Breakdown::Share& share, uint64_t calls) {
  Cause cause{key, for_each_call(share.ns, calls)};
  for (const Involved& other : share.others) {
    CauseActor& actor = cause.others.emplace_back(CauseActor{other.actor, for_each_call(other.ns, calls)});
    for (const auto& [its_key, its_share] : other.meanwhile.shares())
      actor.causes.push_back(cause_of(its_key, its_share, calls));
    std::ranges::stable_sort(actor.causes, std::greater(), &Cause::slow_ns);
  }
  std::ranges::stable_sort(cause.others, std::greater(), &CauseActor::slow_ns);
  return cause;
}

}  // namespace

void SlowCalls::Group::add(const Group& more) {
  calls += more.calls;
  total_ns += more.total_ns;
  longest_ns = std::max(longest_ns, more.longest_ns);
  time.add(more.time);
}

uint64_t SlowCalls::step_of(uint64_t duration_ns) const {
  if (over_ns_) return duration_ns > *over_ns_ ? 1 : 0;
  constexpr int kSignificantBits = 7;
  const int spare_bits = std::max(static_cast<int>(std::bit_width(duration_ns)) - kSignificantBits, 0);
  return duration_ns >> spare_bits << spare_bits;
}

SlowCalls::Group& SlowCalls::group_for(Calls& calls, uint64_t duration_ns) const {
  const bool is_full = calls.slowest.size() == kMostKeptApart;
  if (over_ns_ || (is_full && duration_ns <= calls.slowest.begin()->first)) return calls.steps[step_of(duration_ns)];
  if (is_full) {
    const auto least = calls.slowest.extract(calls.slowest.begin());
    calls.steps[step_of(least.key())].add(least.mapped());
  }
  return calls.slowest.emplace(duration_ns, Group())->second;
}

void SlowCalls::add(const Hit& hit) {
  const std::optional<uint64_t> duration_ns = hit.duration_ns ? hit.duration_ns : hit.open_ns;
  if (hit.phase != Hit::Phase::exit || !duration_ns) return;
  const Event& first = hit.entry != nullptr ? *hit.entry : *hit.event;
  const uint64_t from_ns = hit.entry != nullptr ? first.ts_ns : first.ts_ns - *duration_ns;
  if (from_ns < gap_end_ns_) return void(++calls_across_gaps_);
  if (hit.unfinished) ++unfinished_calls_;

  Calls& calls = by_name_[hit.site->name];
  ++calls.count;
  Group& group = group_for(calls, *duration_ns);
  group.add({1, *duration_ns, *duration_ns});
  histories_.explain({hit.event->task_key(), from_ns, from_ns + *duration_ns, first.context_level() > 0},
                     *duration_ns > over_ns_.value_or(0), group.time);
}

SlowReport SlowCalls::report_on(const std::string& name, const Calls& calls) const {
  Group slow;
  Group typical;
  const uint64_t wanted = std::max<uint64_t>(calls.count / 100, 1);
  const auto sort_in = [&](const auto& by_duration) {
    const Group& group = by_duration.second;
    const bool is_slow =
        over_ns_ ? group.longest_ns > *over_ns_ : typical.calls == 0 && slow.calls + (group.calls + 1) / 2 <= wanted;
    (is_slow ? slow : typical).add(group);
  };
  std::for_each(calls.slowest.rbegin(), calls.slowest.rend(), sort_in);
  std::for_each(calls.steps.rbegin(), calls.steps.rend(), sort_in);

  SlowReport report{name, calls.count, slow.calls, over_ns_.value_or(typical.longest_ns)};
  report.longest_ns = std::max(slow.longest_ns, typical.longest_ns);
  if (typical.calls > 0) report.typical_avg_ns = typical.total_ns / typical.calls;
  if (slow.calls == 0) return report;
  report.slow_avg_ns = slow.total_ns / slow.calls;

  std::map<CauseKey, Breakdown::Share> of_slow = slow.time.shares();
  std::map<CauseKey, Breakdown::Share> of_typical = typical.time.shares();
  for (const auto& [key, share] : of_typical) of_slow.try_emplace(key);
  for (const auto& [key, share] : of_slow) {
    Cause& cause = report.causes.emplace_back(cause_of(key, share, slow.calls));
    cause.typical_ns = for_each_call(of_typical[key].ns, typical.calls);
  }
  std::ranges::stable_sort(report.causes, std::greater(), [](const Cause& cause) {
    return static_cast<int64_t>(cause.slow_ns - cause.typical_ns.value_or(0));
  });
  return report;
}

std::vector<SlowReport> SlowCalls::reports() const {
  std::vector<SlowReport> all;
  all.reserve(by_name_.size());
  for (const auto& [name, calls] : by_name_) all.push_back(report_on(name, calls));
  std::ranges::stable_sort(all, std::greater(),
                           [](const SlowReport& one) { return one.slow_hits * one.slow_avg_ns.value_or(0); });
  return all;
}

}  // namespace zond
