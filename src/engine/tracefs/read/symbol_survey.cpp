#include "base/job.h"
#include "engine/survey.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/state.h"
#include "resolve/kernel/kernel.h"
#include "resolve/site_values.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

// More than a distribution's kernel lists. What is not filled takes no memory.
constexpr size_t kRoomForKallsyms = 24 * kMebibyte;

bool names_kernel_values(const Probe& probe) { return is_identifier(probe.where) && names_source_values(probe); }

enum class SymbolNeed : uint8_t {
  none,
  when_printed,  // kallsyms, if the formats turn out to print a symbol
  kallsyms,
  all,  // the list of traceable functions too
};

SymbolNeed symbols_needed_by(const Question& question, const Kernel& kernel, const Agent& agent) {
  // Over a link the symbols come from the cache, and asking later would cost a round trip.
  const bool may_postpone = !agent.remote_reader() && !question.is_saved;
  const std::vector<Probe> probes = question.all_probes();
  const auto all_are = [&](const auto& is_so) { return std::ranges::all_of(probes, is_so); };
  const auto is_tracepoint = [&](const Probe& probe) { return !find_tracepoints(kernel, probe.where).empty(); };
  const auto is_found_in_kallsyms = [&](const Probe& probe) {
    if (question.needs().callees()) return false;
    return names_kernel_values(probe) || probe.where.starts_with("syscall:") || is_tracepoint(probe);
  };
  const auto is_in_user_code = [&](const Probe& probe) {
    return ProbeKind::of(probe, kernel.sources.get()).is_in_user_code();
  };
  const bool prints_symbols = question.stacks.kernel || question.messages.printk || question.needs().activity;
  const bool has_only_events = !question.probes.empty() && !question.needs().histogram && !question.needs().ring &&
                               question.modules.empty() && question.needs().tracer.empty();

  if (may_postpone && !prints_symbols && has_only_events && all_are(is_tracepoint)) return SymbolNeed::when_printed;
  if (all_are(is_found_in_kallsyms)) return SymbolNeed::kallsyms;
  const GraphReach* reach = question.needs().reach;
  if ((reach != nullptr && reach->enters_kernel) || !all_are(is_in_user_code)) return SymbolNeed::all;
  return prints_symbols ? SymbolNeed::kallsyms : SymbolNeed::none;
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

}  // namespace

void survey_symbols(Agent& agent, Kernel& kernel) {
  if (agent.own_kallsyms_path().empty()) {
    Files answers = agent.read({{kKallsymsPath}, {kFunctionListPath}});
    kernel.symbols = KernelSymbols(answers.take(kKallsymsPath));
    return kernel.load_functions(answers.take(kFunctionListPath));
  }
  Job kallsyms([&] { survey_kallsyms(agent, kernel); });
  kallsyms.start();
  kernel.load_functions(agent.read({{kFunctionListPath}}).take(kFunctionListPath));
  kallsyms.wait();
}

void survey_names(Agent& agent, Kernel& kernel, const Question& question) {
  const std::vector<Probe> probes = question.all_probes();
  survey_tracepoints(agent, kernel, each_of(probes, &Probe::where));
  const SymbolNeed need = symbols_needed_by(question, kernel, agent);
  if (need == SymbolNeed::all) survey_symbols(agent, kernel);
  if (need != SymbolNeed::kallsyms) return;
  // Another core reads the kernel's types meanwhile. If they are damaged, resolving finds that out again.
  std::optional<Job> types;
  if (!agent.remote_reader() && std::ranges::any_of(probes, names_kernel_values)) {
    types.emplace([&] {
      if (const Btf* btf = kernel.sources->btf("")) btf->index_functions();
    });
    types->start();
  }
  survey_kallsyms(agent, kernel);
}

void survey_postponed_symbols(Agent& agent, Kernel& kernel, const Question& question, TraceInfo& info,
                              bool has_unresolved_names) {
  const auto may_print_symbols = [&](const ProbeEvent& probe) {
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    const auto is_symbol = [](const ProbeValue& value) { return value.form.name == "symbol"; };
    return (format != nullptr && !is_message(format->kind) && format->may_print_symbols()) ||
           std::ranges::any_of(probe.values, is_symbol);
  };
  // Only the symbols say in which module's BTF to look for a name.
  if (!kernel.symbols.all().empty() || symbols_needed_by(question, kernel, agent) != SymbolNeed::when_printed) return;
  if (!has_unresolved_names && std::ranges::none_of(info.probes, may_print_symbols)) return;
  survey_kallsyms(agent, kernel);
  info.symbols = kernel.symbols;
}

}  // namespace zond
