#include "target/final_statistics.h"

#include "base/strings.h"
#include "decode/hist_file.h"
#include "decode/watch_event.h"
#include "plan/sharing.h"

namespace zond {
namespace {

constexpr const char* kFtraceEnabled = "/proc/sys/kernel/ftrace_enabled";

uint64_t lost_in(const Files& files, const std::string& directory) {
  uint64_t lost = 0;
  for (const std::string& path : files.matching(directory + "per_cpu/*/stats")) {
    for (const char* key : {"overrun:", "commit overrun:", "dropped events:"}) {
      lost += parse_number(value_after(files.text(path), key)).value_or(0);
    }
  }
  return lost;
}

// kprobe_profile has "EVENT HITS MISSES" without the group, in the order of kprobe_events, which has it.
uint64_t missed_by(const Files& files, const std::string& group) {
  const std::vector<std::string_view> definitions = files.entries("kprobe_events");
  auto definition = definitions.begin();
  uint64_t missed = 0;
  for (const std::string_view line : files.entries("kprobe_profile")) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() != 3) continue;
    const std::string event = "/" + std::string(words[0]) + " ";
    const auto found = std::find_if(definition, definitions.end(), [&](auto text) { return contains(text, event); });
    if (found == definitions.end()) continue;
    definition = found + 1;
    // A watchpoint misses only the accesses of probes, its own reading of the value among them.
    if (contains(*found, kWatchTagField)) continue;
    if (contains(*found, ":" + group + event)) missed += parse_number(words[2]).value_or(0);
  }
  return missed;
}

}  // namespace

TraceTotals read_final_statistics(Agent& agent, const Plan& plan, const Kernel& kernel,
                                  const std::function<void(const std::string&)>& note) {
  std::vector<wire::FileQuery> queries = {{kFtraceEnabled}};
  for (const PlannedBuffer& buffer : plan.buffers) queries.push_back({buffer.directory + "per_cpu/*/stats"});
  if (!plan.selection.dynamic_probes.empty()) queries.insert(queries.end(), {{"kprobe_events"}, {"kprobe_profile"}});
  for (const std::string& table : plan.task_tables) queries.push_back({table});
  if (plan.engine.tracer == Tracer::graph) {
    queries.insert(queries.end(), {{"set_graph_notrace"}, {"max_graph_depth"}, {"options/funcgraph-irqs"}});
    if (!plan.engine.sets_roots) queries.push_back({"set_graph_function"});
  }
  const Kernel now{.files = agent.read(queries)};

  TraceTotals totals{.missed = missed_by(now.files, agent.welcome().session)};
  for (const PlannedBuffer& buffer : plan.buffers) {
    const uint64_t lost = lost_in(now.files, buffer.directory);
    if (!buffer.is_for_tasks) {
      totals.lost += lost;
    } else if (lost > 0) {
      note(count_of(lost, "record") + " of tasks starting and ending were lost, so some task names may be out of date");
    }
  }
  const auto is_full = [&](const std::string& table) { return HistFile::dropped_in(now.files.content(table)) > 0; };
  if (std::any_of(plan.task_tables.begin(), plan.task_tables.end(), is_full)) {
    note("--until may have missed a call: more tasks made one than the kernel's table has room for");
  }
  if (const std::string reason = why_graph_is_thinned(now); !reason.empty()) {
    note("calls may be missing: during the capture someone changed a setting that all graphs share (" + reason + ")");
  }
  if (now.files.text(kFtraceEnabled) == "0" && kernel.files.text(kFtraceEnabled) != "0") {
    note("calls may be missing: during the capture someone set kernel.ftrace_enabled to 0");
  }
  return totals;
}

}  // namespace zond
