#include "decode/stack_record.h"
#include "decode/watch_event.h"
#include "engine/tracefs/hist/hist_file.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"

namespace zond {
namespace {

// kprobe_profile has "EVENT HITS MISSES" without the group, in the order of kprobe_events, which has it.
std::map<std::string, uint64_t> misses_by_event(const Files& files, const std::string& group) {
  const std::vector<std::string_view> definitions = files.entries("kprobe_events");
  auto definition = definitions.begin();
  std::map<std::string, uint64_t> missed;
  for (const std::string_view line : files.entries("kprobe_profile")) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() != 3) continue;
    const std::string event = "/" + std::string(words[0]) + " ";
    const auto found = std::find_if(definition, definitions.end(), [&](auto text) { return contains(text, event); });
    if (found == definitions.end()) continue;
    definition = found + 1;
    // A watchpoint misses only the accesses of probes, its own reading of the value among them.
    if (contains(*found, kWatchTagField)) continue;
    if (contains(*found, ":" + group + event)) missed[std::string(words[0])] += parse_number(words[2]).value_or(0);
  }
  return missed;
}

// Older return probes take locks and free memory. The kernel counts a miss for each probe that they hit on the way.
bool is_called_by_return_probes(const Kernel& kernel, const std::string& function) {
  return (function.starts_with("_raw_spin_") || function == "kfree") &&
         kernel.symbols.find_by_name(kOpaqueTrampoline) != nullptr;
}

uint64_t missed_calls(const std::map<std::string, uint64_t>& misses, const Plan& plan, const Kernel& kernel,
                      const Tell& tell) {
  struct Misses {
    std::string function;
    std::optional<uint64_t> at_entry;  // hits inside another probe
    uint64_t at_return = 0;            // the same, and calls for which there was no room
  };
  std::map<std::string, Misses> sites;
  for (const DynamicProbe& probe : plan.selection.dynamic_probes) {
    // What a helper misses shows as a `?`, or as an answer that is uncertain.
    const bool is_helper = probe.event.role == ProbeEvent::Role::context && probe.is_optional;
    const auto missed = misses.find(probe.event.event);
    if (is_helper || missed == misses.end()) continue;
    const bool is_paired = probe.event.role == ProbeEvent::Role::entry || probe.event.role == ProbeEvent::Role::exit;
    Misses& site = sites[is_paired ? std::to_string(probe.event.call) : probe.event.event];
    site.function = probe.place;
    if (probe.at_return) {
      site.at_return = missed->second;
    } else {
      site.at_entry = missed->second;
    }
  }
  uint64_t total = 0;
  std::set<std::string> unsure;
  for (const auto& [key, site] : sites) {
    const uint64_t missed = std::max(site.at_entry.value_or(0), site.at_return);
    const bool is_unsure = missed > 0 && is_called_by_return_probes(kernel, site.function);
    if (is_unsure) unsure.insert(site.function);
    total += is_unsure ? missed - site.at_entry.value_or(missed) : missed;
  }
  if (!unsure.empty()) {
    tell({"this kernel's return probes call " + join(unsure, ", ") +
          " themselves, so it cannot tell whether an interrupt's call went unseen meanwhile"});
  }
  return total;
}

}  // namespace

void tell_if_ftrace_was_disabled(const Kernel& kernel, const Files& now, const Tell& tell) {
  if (now.text(kFtraceEnabled) == "0" && kernel.files.text(kFtraceEnabled) != "0")
    tell({"calls may be missing: during the capture someone set kernel.ftrace_enabled to 0"});
}

TraceTotals read_final_statistics(Agent& agent, const Plan& plan, const Kernel& kernel, const Tell& tell) {
  std::vector<wire::FileQuery> queries = {{kFtraceEnabled}};
  for (const PlannedBuffer& buffer : plan.buffers) queries.push_back({buffer.directory + "per_cpu/*/stats"});
  if (!plan.selection.dynamic_probes.empty()) queries.insert(queries.end(), {{"kprobe_events"}, {"kprobe_profile"}});
  for (const std::string& table : plan.task_tables) queries.push_back({table});
  if (plan.choice.tracer == Tracer::graph) {
    queries.insert(queries.end(), {{"set_graph_notrace"}, {"max_graph_depth"}, {"options/funcgraph-irqs"}});
    if (!plan.choice.sets_roots) queries.push_back({"set_graph_function"});
  }
  const Kernel now{.files = agent.read(queries)};

  TraceTotals totals{.missed = missed_calls(misses_by_event(now.files, agent.welcome().session), plan, kernel, tell)};
  for (const PlannedBuffer& buffer : plan.buffers) {
    const uint64_t lost =
        buffer_statistic(now.files, buffer.directory, {"overrun:", "commit overrun:", "dropped events:"});
    if (!buffer.is_for_tasks) {
      totals.lost += lost;
    } else if (lost > 0) {
      tell({count_of(lost, "record") +
            " of tasks starting and ending were lost, so some task names may be out of date"});
    }
  }
  const auto is_full = [&](const std::string& table) { return HistFile::dropped_in(now.files.content(table)) > 0; };
  if (std::ranges::any_of(plan.task_tables, is_full))
    tell({"--until may have missed a call: more tasks made one than the kernel's table has room for"});
  if (const std::string reason = why_graph_is_thinned(now); !reason.empty())
    tell({"calls may be missing: during the capture someone changed a setting that all graphs share (" + reason + ")"});
  tell_if_ftrace_was_disabled(kernel, now.files, tell);
  return totals;
}

}  // namespace zond
