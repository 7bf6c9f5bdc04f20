#include "target/symbol_survey.h"

#include <algorithm>

#include "base/job.h"
#include "base/strings.h"
#include "base/units.h"
#include "plan/probe_kind.h"
#include "plan/site_values.h"
#include "plan/tracepoints.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

// More than a distribution's kernel lists. What is not filled takes no memory.
constexpr size_t kRoomForKallsyms = 24 * kMebibyte;

bool names_kernel_values(const Probe& probe) { return is_identifier(probe.where) && names_source_values(probe); }

}  // namespace

SymbolNeed symbols_needed_by(const Request& request, const Kernel& kernel, bool may_postpone) {
  const std::vector<Probe> probes = request.all_probes();
  const auto all_are = [&](const auto& is_so) { return std::all_of(probes.begin(), probes.end(), is_so); };
  const auto is_tracepoint = [&](const Probe& probe) { return !find_tracepoints(kernel, probe.where).empty(); };
  const auto is_found_in_kallsyms = [&](const Probe& probe) {
    if (request.follows_errors) return false;
    return names_kernel_values(probe) || probe.where.starts_with("syscall:") || is_tracepoint(probe);
  };
  const auto is_in_user_code = [&](const Probe& probe) {
    return ProbeKind::of(probe, kernel.sources.get()).is_in_user_code();
  };
  const bool prints_symbols = request.stack || request.printk;
  const bool has_only_events = !request.probes.empty() && !request.histogram && !request.ring &&
                               request.modules.empty() && request.tracer.empty();

  if (may_postpone && !prints_symbols && has_only_events && all_are(is_tracepoint)) return SymbolNeed::when_printed;
  if (all_are(is_found_in_kallsyms)) return SymbolNeed::kallsyms;
  const bool needs_none = !prints_symbols && request.question != Request::Question::graph && all_are(is_in_user_code);
  return needs_none ? SymbolNeed::none : SymbolNeed::all;
}

void survey_kallsyms(Agent& agent, Kernel& kernel) {
  std::string text;
  if (agent.own_kallsyms_path().empty()) {
    text = agent.read({{kKallsymsPath}}).take(kKallsymsPath);
  } else {
    text.reserve(kRoomForKallsyms);
    // A kernel without the file lists no symbols, which the planner explains.
    try_read_file(agent.own_kallsyms_path(), text);
  }
  kernel.symbols = KernelSymbols(std::move(text));
}

void survey_symbols(Agent& agent, Kernel& kernel) {
  if (agent.own_kallsyms_path().empty()) {
    Files answers = agent.read({{kKallsymsPath}, {kFunctionListPath}});
    return kernel.load_symbols(answers);
  }
  Job kallsyms([&] { survey_kallsyms(agent, kernel); });
  kallsyms.start();
  kernel.load_functions(agent.read({{kFunctionListPath}}).take(kFunctionListPath));
  kallsyms.wait();
}

void survey_for_planning(Agent& agent, Kernel& kernel, const Request& request, SymbolNeed need) {
  if (need == SymbolNeed::all) survey_symbols(agent, kernel);
  if (need != SymbolNeed::kallsyms) return;
  const std::vector<Probe> probes = request.all_probes();
  std::optional<Job> types;  // If they are damaged, the planner finds that out again.
  if (!agent.remote_reader() && std::any_of(probes.begin(), probes.end(), names_kernel_values)) {
    types.emplace([&] {
      if (const Btf* btf = kernel.sources->btf("")) btf->index_functions();
    });
    types->start();
  }
  survey_kallsyms(agent, kernel);
}

}  // namespace zond
