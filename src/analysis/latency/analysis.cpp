#include "analysis/latency/analysis.h"

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

Spread spread_of(const Distribution& values) {
  if (values.moments().count == 0) return {};
  return {values.percentile(50), values.percentile(99), values.max()};
}

}  // namespace

LatencyAnalysis::LatencyAnalysis(const TraceInfo& info, const LatencyScope& scope)
    : info_(info),
      scope_(scope),
      fork_(info, "sched_process_fork", {"child_pid"}),
      task_filter_(info, scope.processes, scope.threads, scope.names, *this),
      family_{scope.command},
      others_{.row = {.name = "(others)"}} {}

void LatencyAnalysis::on_event(const Event& event) {
  if (scope_.kind.source == LatencyKind::Source::tracepoints && !info_.is_stamp(event.ts_ns)) return;
  now_ns_ = event.ts_ns;
  if (fork_.matches(event) && scope_.command != 0 && family_.contains(event.tid)) family_.insert(fork_.task(event, 0));
  if (take(event)) ++record_count_;
}

void LatencyAnalysis::add(const Total& total) {
  Tally& tally = tally_for(total);
  tally.hits += total.hits;
  tally.latencies.add(total);
  record_count_ += total.hits;
}

bool LatencyAnalysis::is_chosen(Tid tid, uint64_t ts_ns) const {
  if (includes(info_.own_tasks, tid) || includes(info_.own_tasks, info_.tasks.process_of(tid, ts_ns))) return false;
  if (scope_.command != 0 && !family_.contains(tid)) return false;
  if (tid != 0 && tid == scope_.command && info_.tasks.name(tid, ts_ns) == "zond-agent") return false;
  return task_filter_.is_chosen(tid, ts_ns);
}

bool LatencyAnalysis::is_chosen_cpu(uint32_t cpu) const { return scope_.cpus.empty() || includes(scope_.cpus, cpu); }

bool LatencyAnalysis::has_room(size_t in_progress) {
  if (in_progress >= kMostInProgress) ++untimed_;
  return in_progress < kMostInProgress;
}

void LatencyAnalysis::Tally::count_label(std::string_view label, uint64_t hits) {
  if (const auto known = labels.find(label); known != labels.end()) {
    known->second += hits;
  } else if (labels.size() < kMostLabels) {
    labels.emplace(label, hits);
  }
}

LatencyAnalysis::Tally& LatencyAnalysis::tally_of(std::string_view name, uint64_t id) {
  if (const auto named = tallies_.find(id); named != tallies_.end()) {
    if (const auto known = named->second.find(name); known != named->second.end()) return known->second;
  }
  if (row_count_ == kMostRows) return others_;
  ++row_count_;
  return tallies_[id].emplace(name, Tally{.row = {.name = std::string(name)}}).first->second;
}

LatencyStory* LatencyAnalysis::as_worst(std::string_view name, uint64_t from_ns, const Event& last) {
  const uint64_t latency_ns = last.ts_ns - from_ns;
  if (worst_ && worst_->latency_ns >= latency_ns) return nullptr;
  return as_worst({std::string(name), from_ns, latency_ns, last.cpu});
}

LatencyStory* LatencyAnalysis::as_worst(LatencyStory story) {
  return worst_ && worst_->latency_ns >= story.latency_ns ? nullptr : &worst_.emplace(std::move(story));
}

LatencyReport LatencyAnalysis::report() const {
  LatencyReport report{.worst = worst_, .untimed = untimed_};
  report.is_in_ticks = scope_.kind.source == LatencyKind::Source::tracepoints && !info_.counts_nanoseconds();
  if (worst_ && !info_.is_time(worst_->ts_ns.value_or(0))) report.worst->ts_ns.reset();
  Distribution all;
  const auto add = [&](const Tally& tally, LatencyRow row) {
    all.merge(tally.latencies);
    row.hits = tally.hits;
    row.latency = spread_of(tally.latencies);
    row.run = spread_of(tally.runs);
    row.histogram = tally.latencies.by_powers_of_two();
    const auto commonest =
        std::ranges::max_element(tally.labels, [](const auto& a, const auto& b) { return a.second < b.second; });
    if (commonest != tally.labels.end()) row.commonest = commonest->first;
    report.rows.push_back(std::move(row));
  };
  for (const auto& [id, named] : tallies_) {
    for (const auto& [name, tally] : named) add(tally, tally.row);
  }
  if (others_.hits > 0)
    add(others_, {.name = others_.row.name, .errors = others_.row.errors, .total_ns = others_.row.total_ns});
  report.histogram = all.by_powers_of_two();
  const auto longest = [](const LatencyRow& row) {
    return std::pair(!row.is_idle, std::max(row.latency.max_ns, row.run.max_ns));
  };
  std::stable_sort(report.rows.begin(), report.rows.end(),
                   [&](const LatencyRow& a, const LatencyRow& b) { return longest(a) > longest(b); });
  return report;
}

std::string describe_latency(uint64_t amount, bool is_in_ticks) {
  return is_in_ticks ? count_of(amount, "tick") : describe_duration(amount);
}

std::string task_label(std::string_view name, Tid tid) { return std::string(name) + "-" + std::to_string(tid); }

std::string actor_label(std::string_view name, Tid tid, uint8_t flags) {
  const char* context = (flags & event_flag::kHardirq) != 0   ? "an interrupt on "
                        : (flags & event_flag::kSoftirq) != 0 ? "a softirq on "
                                                              : "";
  return context + task_label(name, tid);
}

}  // namespace zond
