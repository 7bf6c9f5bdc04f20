#include "engine/bpf/suitability.h"

#include "engine/perf/perf.h"
#include "symbols/values/value_resolver.h"

namespace zond::bpf {

std::string why_unsuited(const Question& question) {
  const Needs needs = question.needs();
  const bool is_why = question.as<WhyQuestion>() != nullptr;
  const bool are_all_system_calls = std::ranges::all_of(
      question.all_probes(), [](const Probe& probe) { return probe.where.starts_with("syscall:"); });
  const auto is_in_kernel = [](const Probe& probe) { return !contains(probe.where, ":"); };
  const std::pair<bool, const char*> obstacles[] = {
      {!needs.tracer.empty(), "that is one of tracefs's tracers"},
      {needs.reach != nullptr && (needs.reach->enters_kernel || std::ranges::any_of(question.probes, is_in_kernel)),
       kGraphsNeedTracer},
      {needs.off_cpu, "task switches come with tracefs's events"},
      {needs.ring != nullptr, "the flight recorder is a ring of tracefs"},
      {static_cast<bool>(needs.activity), "samples and waits come from perf, beside tracefs's events"},
      {question.stacks.user && (question.stacks.kernel || !are_all_system_calls),
       "user stacks come with tracefs's events"},
      {question.messages.printk, "--printk reads tracefs"},
      {!question.modules.empty(), "it cannot wait for a module"},
      {question.limits.max_rate != 0, "--max-rate goes by tracefs's buffers"},
      {(is_why || question.as<LatencyQuestion>()) && question.is_saved, "--save needs tracefs's events for that"},
      {question.as<LatencyQuestion>() && question.starts_paused, "--paused needs tracefs's events for that"}};
  for (const auto& [applies, reason] : obstacles) {
    if (applies) return reason;
  }
  return {};
}

std::string why_events_are_needed(const Question& question) {
  const auto* hist = question.as<HistQuestion>();
  if (question.is_saved) return "--save needs the events";
  if (question.starts_paused) return "--paused needs the events";
  if (question.has_spans()) return "spans are paired on the host";
  if (hist != nullptr && question.stacks.user) return "user stacks are unwound on the host";
  if (hist != nullptr && question.decodes) return "--decode is done on the host";
  if (hist != nullptr && hist->where == HistQuestion::Where::host) return "--engine asks for that";
  return hist != nullptr || question.as<CountQuestion>() || question.as<LatencyQuestion>() ? "" : "it shows each hit";
}

size_t system_calls_in(const Sites& sites) {
  size_t calls = 0;
  for (const ResolvedProbe& resolved : sites.probes)
    calls += resolved.kind == ProbeKind::Is::syscall ? resolved.sites.size() : 0;
  return calls;
}

bool fetches_more_than_tracefs(const Sites& sites) {
  const auto is_beyond_probes = [](const FetchArgument& argument) {
    const Operand& operand = argument.operand;
    return is_path_type(argument.type) || operand.base == Operand::Base::entry_field ||
           (operand.base == Operand::Base::event_field && !operand.loads.empty());
  };
  return std::ranges::any_of(sites.probes, [&](const ResolvedProbe& resolved) {
    return std::ranges::any_of(resolved.sites, [&](const Site& site) { return site.fetches(is_beyond_probes); });
  });
}

bool pays_for_events(const Question& question, const Sites& sites, const BpfFeatures& features) {
  constexpr size_t kManyUserSites = 32;
  const Scope& scope = question.scope;
  if (fetches_more_than_tracefs(sites) || system_calls_in(sites) > kFewSystemCalls) return true;
  size_t user_sites = sites.callees.entries.size();
  for (const ResolvedProbe& resolved : sites.probes) {
    if (resolved.functions && !resolved.functions->condition.empty()) return true;
    for (const Site& site : resolved.sites) {
      // tracefs records both ends of every call, for the host to test.
      if (site.needs_entry && site.needs_exit && !site.condition.empty()) return true;
      user_sites += site.is_user() ? 1 : 0;
    }
  }
  return !scope.cgroup.empty() || !scope.names.empty() || (user_sites > 0 && !scope.processes.empty()) ||
         (user_sites > kManyUserSites && features.has_uprobe_multi);
}

}  // namespace zond::bpf
