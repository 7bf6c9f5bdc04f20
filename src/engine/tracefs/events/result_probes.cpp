#include <unordered_set>

#include "decode/result_probe.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "resolve/kernel/kernel.h"

namespace zond {

void select_result_probes(const Selecting& selecting, const std::vector<std::string>& suspects) {
  constexpr size_t kMostResultProbes = 400;  // Each takes tens of milliseconds to attach and to remove.
  const auto& [question, kernel, session, choice, selection] = selecting;
  if (!has_kprobes(kernel))
    throw Error("this kernel gives no return values", "it needs CONFIG_FUNCTION_GRAPH_RETVAL or CONFIG_KPROBE_EVENTS");
  std::unordered_set<std::string_view> roots;
  for (const TraceableFunction* function : selection.functions) roots.insert(function->name);
  if (roots.size() > kMostResultProbes) throw Error("why takes at most " + count_of(kMostResultProbes, "function"));
  std::unordered_set<std::string_view> wanted = roots;
  for (const std::string& name : suspects) {
    if (wanted.size() < kMostResultProbes) wanted.insert(name);
  }
  FunctionMatches matches;
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (symbol.is_code() && wanted.contains(symbol.name)) matches.symbols.push_back(&symbol);
  }
  for (const TraceableFunction& function : kernel.functions) {
    if (wanted.contains(function.name)) matches.traceable.push_back(&function);
  }
  skip_notrace_namesakes(kernel, matches);

  const std::vector<KernelCode> places = places_of(kernel, matches.symbols, 0);
  for (size_t i = 0; i < places.size(); ++i) {
    const std::string name(matches.symbols[i]->name);
    const auto type = result_type_of(kernel, name, matches.symbols[i]->module);
    if (type && type->kind == TypeKind::none) continue;
    const bool is_int = !contains(kernel.machine, "64") || (type && type->kind == TypeKind::integer && type->size == 4);
    DynamicProbe probe{
        .event = {session.name, "result_" + std::to_string(i), name, name, "", ProbeEvent::Role::context},
        .place = place_text(places[i]),
        .at_return = true,
        .arguments = {{"ret", Operand::result(), is_int ? "s32" : "s64"}},
        .is_optional = !roots.contains(name)};
    selection.dynamic_probes.push_back(probe);
    // BTF leaves out a compiler's clones whose arguments have changed.
    Sources* sources = kernel.sources.get();
    if (type || sources == nullptr || !sources->knows_architecture() || sources->btf("") == nullptr) continue;
    probe.event.event = "before_" + std::to_string(i);
    const Operand result = sources->architecture().fetch_register(sources->architecture().result_register);
    selection.dynamic_probes.push_back({.event = probe.event,
                                        .place = probe.place,
                                        .arguments = {{kResultAtEntryField, result}},
                                        .is_optional = true});
  }
}

}  // namespace zond
