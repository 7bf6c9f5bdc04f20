#include "engine/tracefs/events/selection.h"

#include <fmt/format.h>

#include "engine/site_events.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/events/fetchable.h"
#include "engine/tracefs/state.h"
#include "probe/condition.h"
#include "probe/function_pattern.h"
#include "resolve/kernel/kernel.h"

namespace zond {
namespace {

using Is = ProbeKind::Is;

void check_for_profiler(const ResolvedProbe& resolved) {
  const Probe& probe = resolved.probe;
  constexpr const char* kRemedy = "leave out --engine profiler";
  if (resolved.kind == Is::tracepoint)
    throw UsageError("'" + probe.where + "' is a tracepoint, and the profiler only counts functions", kRemedy);
  if (resolved.kind == Is::watchpoint)
    throw UsageError("'" + probe.typed + "' is a watchpoint, which `zond trace`, `zond count` and `zond hist` take");
  if (resolved.kind != Is::kernel_function) {
    throw UsageError("the profiler takes the names of kernel functions, and '" + probe.typed + "' is not one",
                     "`zond trace` and `zond count` take any probe");
  }
  if (!resolved.functions || !probe.condition.empty())
    throw UsageError("the profiler only counts whole functions, and '" + probe.typed + "' asks for more", kRemedy);
}

void require_kprobes(const Kernel& kernel, const Probe& probe, const std::string& why_probes) {
  if (!has_kprobes(kernel)) {
    throw Error("'" + probe.typed + "' needs a kprobe, and this kernel was built without CONFIG_KPROBE_EVENTS",
                why_probes.empty() ? "plain function names work without it" : why_probes);
  }
  if (kernel.files.text(kKprobesEnabled) == "0") {
    throw Error("kprobes are switched off, so '" + probe.typed + "' would record nothing",
                "switch them on with `echo 1 > " + std::string(kKprobesEnabled) + "`");
  }
}

void check_number_of_kprobes(const ResolvedProbe& resolved, const std::string& why_probes) {
  constexpr size_t kMostProbedFunctions = 2000;  // Each takes tens of milliseconds to attach and to remove.
  const size_t count = resolved.functions ? resolved.functions->matches.symbols.size() : resolved.sites.size();
  if (count <= kMostProbedFunctions) return;
  throw Error(fmt::format("'{}' matches {} functions, and at most {} can have kprobes", resolved.probe.where, count,
                          kMostProbedFunctions),
              "narrow the pattern" + (why_probes.empty() ? "" : "; " + why_probes));
}

void select_for_tracer(const Selecting& selecting, const Probe& probe, const FunctionSet& functions) {
  const auto& [question, kernel, session, choice, selection] = selecting;
  const FunctionMatches& matches = functions.matches;
  if (matches.traceable.empty() && !matches.symbols.empty()) {
    throw Error("cannot trace '" + probe.where + "': " + why_untraceable(kernel, *matches.symbols.front()),
                "try one of its callers, or a function that it calls");
  }
  const std::string name = FunctionPattern(probe.where).name();
  for (const std::string& module : functions.awaited_modules) {
    const TraceableFunction* quiet = quiet_function(kernel);
    if (quiet == nullptr) throw Error("cannot wait for a module on this kernel: it does not list kernel_halt");
    selection.functions.push_back(quiet);
    selection.awaited_functions.push_back(name + ":mod:" + module);
    if (!name.ends_with('*')) selection.awaited_functions.push_back(name + ".*:mod:" + module);
  }
  selection.function_events.push_back(
      {.system = "ftrace",
       .event = choice.tracer == Tracer::function ? "function" : "funcgraph_entry",
       .name = probe.where,
       .typed = probe.typed,
       .condition = functions.condition,
       .graph = {functions.is_below_programs ? GraphPart::Is::callee : GraphPart::Is::none}});
  selection.functions.insert(selection.functions.end(), matches.traceable.begin(), matches.traceable.end());
  for (const KernelSymbol* symbol : matches.symbols) {
    const std::string_view listed = kernel.symbols.aliases_of(*symbol).front().name;
    if (listed != symbol->name) selection.aliases.emplace(listed, symbol->name);
  }
}

// The kernel takes the end of such a field for the end of its text, and so never finds "*x" there.
bool matches_end_of_array(const Tracepoint& tracepoint, const Condition& condition) {
  if (condition.kind != Condition::Kind::comparison)
    return std::ranges::any_of(condition.operands,
                               [&](auto& operand) { return matches_end_of_array(tracepoint, operand); });
  const Comparison& comparison = condition.comparison;
  const Field* field = find_field(tracepoint.fields, comparison.field);
  return comparison.op == Comparison::Op::matches && field != nullptr && field->storage == Field::Storage::fixed &&
         (comparison.text.starts_with('*') || comparison.text.starts_with("!*")) && !comparison.text.ends_with('*');
}

// The kernel knows a task's name at the time of the event, and the host must agree with a recording, so only the
// event's own fields are left to the kernel.
std::string kernel_filter_for(const Tracepoint& tracepoint, const std::string& condition) {
  for (const std::string& name : fields_in(condition)) {
    if (find_field(tracepoint.fields, name) == nullptr && name != "common_pid") return {};
  }
  if (condition.empty()) return {};
  const Condition parsed = Condition::parse(condition);
  return matches_end_of_array(tracepoint, parsed) ? "" : parsed.to_kernel_filter();
}

// Whether the fields that the condition names are the tracepoint's own, as it has them.
bool tests_own_fields(const Site& site) {
  const auto is_made = [&](const FetchArgument& argument) {
    return mentions(site.condition, argument.shown_name()) && argument.typed != argument.operand.name;
  };
  const auto is_address = [&](const ProbeValue& value) {
    return !value.form.name.empty() && mentions(site.condition, value.name);
  };
  return std::ranges::none_of(site.at_entry, is_made) && std::ranges::none_of(site.named_fields, is_address);
}

// An event probe takes its arguments from the tracepoint's record, of whose arrays it can have only text and one word.
void select_event_probe(const Selecting& selecting, const Probe& probe, Site site) {
  const Tracepoint& tracepoint = *std::get<const Tracepoint*>(site.place);
  if (!has_event_probes(selecting.kernel)) {
    throw Error("'" + probe.typed +
                "' follows a tracepoint's pointer, which needs BPF, or the event probes of Linux 5.15");
  }
  for (FetchArgument& argument : site.at_entry) {
    if (!argument.operand.loads.empty() || !argument.type.ends_with(']') || !argument.value) continue;
    if (argument.value->form.name == "ip4") {
      argument.type = "u32";
    } else {
      argument.operand = {};
      selecting.selection.note(fmt::format(
          "{} shows as ?: beside a pointer that is followed, only BPF records an array", argument.shown_name()));
    }
  }
  site.place = KernelCode{tracepoint.system + "." + tracepoint.name};
  if (add_events(selecting, probe, site)) selecting.selection.dynamic_probes.back().is_on_event = true;
}

void select_tracepoint(const Selecting& selecting, const Probe& probe, Site site) {
  const Tracepoint& tracepoint = *std::get<const Tracepoint*>(site.place);
  if (site.fetches([](const FetchArgument& argument) { return !argument.operand.loads.empty(); }))
    return select_event_probe(selecting, probe, std::move(site));
  std::map<std::string, std::string> fields;
  for (const FetchArgument& argument : site.at_entry) fields[argument.name] = argument.operand.name;
  fields.erase("");
  read_from_fields(site.at_entry, fields);
  ProbeEvent event = event_of(probe, site, false, 0);
  event.system = tracepoint.system;
  event.event = tracepoint.name;

  std::vector<StaticEvent>& events = selecting.selection.static_events;
  auto known = std::ranges::find_if(events, [&](const StaticEvent& earlier) {
    return earlier.event.event == event.event && earlier.event.system == event.system && !site.is_one_hit &&
           earlier.event.display == ProbeEvent::Display::by_format;
  });
  if (known == events.end()) {
    known = events.insert(known, {event});
  } else {
    // An event is a hit once, if any of the probes that name it wants it.
    known->event.condition = either_condition(known->event.condition, site.condition);
    known->event.values.insert(known->event.values.end(), event.values.begin(), event.values.end());
  }
  known->kernel_filter = tests_own_fields(site) ? kernel_filter_for(tracepoint, known->event.condition) : "";
}

// Where probes make different things of one tracepoint, the kernel is to record what any of them wants.
void share_filters(std::vector<StaticEvent>& events) {
  std::map<std::pair<std::string, std::string>, StaticEvent*> firsts;
  for (StaticEvent& known : events) {
    const auto [first, is_first] = firsts.emplace(std::pair(known.event.system, known.event.event), &known);
    known.is_enabled_already = !is_first;
    first->second->kernel_filter = either_condition(first->second->kernel_filter, known.kernel_filter);
  }
}

// An event has one meaning in a capture, so a second probe of the same call gets kprobes of its own.
void select_syscall(const Selecting& selecting, const Probe& probe, Site site) {
  const SystemCall call = std::get<SystemCall>(site.place);
  const auto if_free = [&](const std::string& name) {
    const auto is_it = [&](const StaticEvent& taken) { return taken.event.event == name; };
    return std::ranges::any_of(selecting.selection.static_events, is_it) ? "" : name;
  };
  const auto fetches_only = [](const std::vector<FetchArgument>& arguments, const auto& is_in_event) {
    return std::ranges::all_of(arguments,
                               [&](auto& argument) { return argument.operand.empty() || is_in_event(argument); });
  };
  SyscallEvents events;
  if (fetches_only(site.at_entry,
                   [&](const FetchArgument& argument) { return call.event_fields.contains(argument.name); }))
    events.entry = if_free("sys_enter_" + call.kernel_name);
  if (!events.entry.empty()) read_from_fields(site.at_entry, call.event_fields);
  const auto result = std::ranges::find(site.at_exit, Operand::result(), &FetchArgument::operand);
  if (result != site.at_exit.end() && fetches_only(site.at_exit, [&](auto& argument) { return &argument == &*result; }))
    events.exit = if_free("sys_exit_" + call.kernel_name);
  if (!events.exit.empty()) read_from_fields(site.at_exit, {{result->name, "ret"}});
  if (events.entry.empty() && !has_kprobes(selecting.kernel)) {
    throw Error(fmt::format("the text in '{}' needs a kprobe, and this kernel was built without CONFIG_KPROBE_EVENTS",
                            probe.typed),
                "name only arguments that are numbers");
  }
  if (!site.span.is_end) selecting.selection.system_calls.push_back(call.number);
  site.place = call.function;
  add_events(selecting, probe, site, events);
}

void select_probe(const Selecting& selecting, const ResolvedProbe& resolved) {
  const Kernel& kernel = selecting.kernel;
  const Probe& probe = resolved.probe;
  const std::string& why_probes = selecting.choice.why_probes;
  Selection& selection = selecting.selection;
  const bool is_in_program = resolved.kind == Is::user || resolved.kind == Is::usdt;
  if (selecting.choice.tracer == Tracer::profiler) check_for_profiler(resolved);
  if (resolved.kind == Is::kernel_function) {
    if (kernel.files.text(kFtraceEnabled) == "0") {
      throw Error("kernel.ftrace_enabled is 0, so probes of kernel functions would record nothing",
                  "switch it on with `sysctl kernel.ftrace_enabled=1`");
    }
    if (resolved.functions && selecting.choice.tracer != Tracer::none)
      return select_for_tracer(selecting, probe, *resolved.functions);
    require_kprobes(kernel, probe, why_probes);
    if (!why_probes.empty() && probe.is_bare() && !probe.where.starts_with("0x") &&
        !includes(selection.notes, why_probes))
      selection.notes.push_back(why_probes);
  }
  if (resolved.kind == Is::kernel_line) require_kprobes(kernel, probe, "");
  if (is_in_program && !kernel.files.has("uprobe_events"))
    throw Error("'" + probe.typed + "' needs a uprobe, and this kernel was built without CONFIG_UPROBE_EVENTS");

  const size_t first = selection.dynamic_probes.size();
  if (resolved.kind == Is::kernel_function) check_number_of_kprobes(resolved, why_probes);
  const std::vector<Site> sites = sites_of(resolved, selecting.question, kernel, selection);
  const char* noun = resolved.kind == Is::syscall ? "system call" : resolved.kind == Is::usdt ? "site" : "function";
  for_each_match(probe, sites.size(), noun, selection, [&](size_t index) {
    Site site = as_fetchable(selecting, sites[index]);
    switch (resolved.kind) {
      case Is::tracepoint: return select_tracepoint(selecting, probe, std::move(site));
      case Is::syscall: return select_syscall(selecting, probe, std::move(site));
      case Is::watchpoint: return select_watchpoint(selecting, probe, std::move(site));
      default: add_events(selecting, probe, site);
    }
  });
  if (is_in_program) merge_like_probes(selection, first);
  add_helper_probe(selecting, kUnwindingEvent, resolved.unwinding, false);
  add_helper_probe(selecting, kExecArgumentsEvent, resolved.exec_arguments, false);
}

}  // namespace

void select_graph_places(const Selecting& selecting, const Callees& callees) {
  for (const auto& [event, places] : callees.places) {
    add_helper_probe(selecting, event.c_str(), places, false);
    selecting.selection.dynamic_probes.back().is_optional = false;
  }
}

void select_probes(const Selecting& selecting, const std::vector<ResolvedProbe>& probes) {
  Selection& selection = selecting.selection;
  // System calls go last: they can do without a tracepoint that another probe has taken.
  for (const bool wants_syscalls : {false, true}) {
    for (const ResolvedProbe& resolved : probes) {
      if ((resolved.kind == Is::syscall) == wants_syscalls) select_probe(selecting, resolved);
    }
  }
  share_filters(selection.static_events);
  std::ranges::sort(selection.functions);
  selection.functions.erase(std::unique(selection.functions.begin(), selection.functions.end()),
                            selection.functions.end());
}

}  // namespace zond
