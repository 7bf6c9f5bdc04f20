#include "plan/kernel_probes.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "plan/awaited_modules.h"
#include "plan/function_lookup.h"
#include "plan/kernel_values.h"
#include "probe/condition.h"

namespace zond {
namespace {

using Question = Request::Question;

// Each takes tens of milliseconds to attach and to remove.
constexpr size_t kMostProbedFunctions = 2000;

bool is_bare(const Probe& probe) { return !probe.raw && !probe.at_return && !probe.offset && probe.values.empty(); }

bool mentions(const std::string& condition, std::string_view field) {
  return !condition.empty() && includes(Condition::parse(condition).fields(), field);
}

// Whether the function tracers record all that the probe asks for.
bool fits_a_tracer(const Request& request, const Probe& probe) {
  if (!is_bare(probe) || mentions(probe.condition, "ret") || !implied_fields(probe).empty()) return false;
  return request.question != Question::trace ||
         !(mentions(probe.condition, kDurationField) || mentions(request.filter, kDurationField));
}

void require_ftrace_enabled(const Kernel& kernel) {
  if (kernel.files.text("/proc/sys/kernel/ftrace_enabled") == "0") {
    throw Error("kernel.ftrace_enabled is 0, so probes of kernel functions would record nothing",
                "switch it on with `sysctl kernel.ftrace_enabled=1`");
  }
}

void require_kprobes(const Kernel& kernel, const Probe& probe, const EngineChoice& engine) {
  if (!kernel.has_kprobes()) {
    throw Error("'" + probe.typed + "' needs a kprobe, and this kernel was built without CONFIG_KPROBE_EVENTS",
                engine.why_probes.empty() ? "plain function names work without it" : engine.why_probes);
  }
  if (kernel.files.text("/sys/kernel/debug/kprobes/enabled") == "0") {
    throw Error("kprobes are switched off, so '" + probe.typed + "' would record nothing",
                "switch them on with `echo 1 > /sys/kernel/debug/kprobes/enabled`");
  }
}

void select_for_tracer(const Request& request, const Kernel& kernel, const Probe& probe, const FunctionMatches& matches,
                       Selection& selection) {
  if (matches.traceable.empty() && !matches.symbols.empty()) {
    throw Error("cannot trace '" + probe.where + "': " + why_untraceable(kernel, *matches.symbols.front()),
                "try one of its callers, or a function that it calls");
  }
  const bool is_trace = request.question == Question::trace;
  const std::vector<std::string> fields =
      is_trace ? std::vector<std::string>() : std::vector{std::string(kDurationField)};
  selection.function_events.push_back({.system = "ftrace",
                                       .event = is_trace ? "function" : "funcgraph_entry",
                                       .name = probe.where,
                                       .typed = probe.typed,
                                       .condition = condition_for(request, probe, fields, selection)});
  selection.functions.insert(selection.functions.end(), matches.traceable.begin(), matches.traceable.end());
  for (const KernelSymbol* symbol : matches.symbols) {
    const std::string_view listed = kernel.symbols.aliases_of(*symbol).front().name;
    if (listed != symbol->name) selection.aliases.emplace(listed, symbol->name);
  }
}

std::string return_address_fetch(const std::string& machine) {
  if (machine == "x86_64" || machine.ends_with("86")) return "$stack0";
  if (machine == "aarch64") return "%x30";
  if (machine.starts_with("arm")) return "%lr";
  if (machine.starts_with("riscv")) return "%ra";
  return {};
}

// An argument is gone by the time of the return, so it is fetched at the entry even for `%return`.
bool is_fetched_at_exit(const Probe& probe, const Value& value) {
  if (probe.raw) return probe.at_return;
  return value.uses_return_value() || (probe.at_return && !contains(value.expression, "$arg"));
}

// 32-bit ARM has no $argN.
std::string with_argument_registers(const Kernel& kernel, const std::string& expression) {
  const Architecture* architecture = Architecture::of_uname(kernel.machine);
  const bool lacks_them = architecture != nullptr && architecture->instruction_set == InstructionSet::arm;
  return lacks_them ? replace_numbered_arguments(expression, *architecture) : expression;
}

FetchSyntax kprobe_fetch_syntax(const Kernel& kernel, const Probe& probe) {
  return [&kernel, &probe](const Value& value, ProbeSite& site) {
    if (!value.is_fetch() && !probe.raw) {
      throw UsageError("bad probe: '" + value.expression + "' is not in the kernel's fetch syntax",
                       point_at(probe.typed, probe.typed.rfind(value.typed)) +
                           "\na value is a register, an argument or memory: %di, $arg1, +8($arg2):u32, @jiffies");
    }
    if (value.uses_return_value() && !site.is_function_start) {
      throw UsageError("bad probe: $retval needs the function itself, without an offset",
                       point_at(probe.typed, probe.typed.rfind("$retval")));
    }
    const bool is_plain_result = value.expression == "$retval" && value.type.empty() && !probe.raw;
    const std::string type = is_plain_result ? ":s32" : value.type.empty() ? "" : ":" + value.type;
    (is_fetched_at_exit(probe, value) ? site.at_exit : site.at_entry)
        .push_back({value.name, with_argument_registers(kernel, value.expression) + type, value.typed});
  };
}

// `symbol` is null for an address that is not the start of one.
ProbeSite site_with_values(const Request& request, const Kernel& kernel, const Probe& probe, const KernelSymbol* symbol,
                           Selection& selection) {
  ProbeSite site{.is_function_start = probe.offset.value_or(0) == 0};
  const FetchSyntax as_fetched = kprobe_fetch_syntax(kernel, probe);
  if (symbol == nullptr || !add_kernel_values(request, kernel, probe, *symbol, as_fetched, site, selection)) {
    for (const Value& value : probe.values) as_fetched(value, site);
  }
  const std::string caller = return_address_fetch(kernel.machine);
  if (request.question == Question::trace && is_bare(probe) && site.at_entry.empty() && !caller.empty()) {
    site.as_function = true;
    site.at_entry.push_back({kCallerField, caller});
  }
  return site;
}

std::string name_to_show(const Probe& probe, std::string_view symbol) {
  if (!probe.raw) return std::string(symbol);
  if (!probe.raw->name.empty()) return probe.raw->name;
  return fmt::format("{}_{}_{}", probe.at_return ? 'r' : 'p', symbol, probe.offset.value_or(0));
}

// An offset means something in one body of code only, so the clones are left out if the function itself exists.
void keep_symbols_for_offset(const Probe& probe, FunctionMatches& matches) {
  const auto is_clone = [](const KernelSymbol* symbol) { return contains(symbol->name, "."); };
  if (!std::all_of(matches.symbols.begin(), matches.symbols.end(), is_clone)) std::erase_if(matches.symbols, is_clone);
  for (const KernelSymbol* symbol : matches.symbols) {
    if (symbol->size == 0 || *probe.offset < symbol->size || !matches.is_exact) continue;
    throw Error(fmt::format("cannot probe '{}': {} is only {:#x} bytes long", probe.typed, symbol->name, symbol->size));
  }
  std::erase_if(matches.symbols, [&](auto* symbol) { return symbol->size != 0 && *probe.offset >= symbol->size; });
}

void select_for_kprobes(const Request& request, const Kernel& kernel, const Probe& probe, FunctionMatches matches,
                        const EngineChoice& engine, Selection& selection) {
  if (probe.offset.value_or(0) != 0) keep_symbols_for_offset(probe, matches);
  if (matches.symbols.empty()) throw Error("cannot probe '" + probe.typed + "': no such place is in /proc/kallsyms");
  if (matches.symbols.size() > kMostProbedFunctions) {
    throw Error(fmt::format("'{}' matches {} functions, and at most {} can have kprobes", probe.where,
                            matches.symbols.size(), kMostProbedFunctions),
                "narrow the pattern" + (engine.why_probes.empty() ? "" : "; " + engine.why_probes));
  }

  const std::vector<std::string> places = places_of(kernel, matches.symbols, probe.offset.value_or(0));
  const bool is_listed = !matches.traceable.empty();
  select_each(probe, places.size(), "function", selection, [&](size_t i) {
    const KernelSymbol& symbol = *matches.symbols[i];
    ProbeSite site = site_with_values(request, kernel, probe, &symbol, selection);
    const bool has_arguments = !site.as_function && !site.at_entry.empty();
    // One of several namesakes or clones may turn out to be blacklisted.
    site.is_optional = !matches.is_exact || places.size() > 1;
    site.name = name_to_show(probe, symbol.name);
    site.place = places[i];
    site.refusal_hint = kernel.functions.empty() ? "it is notrace, or blacklisted as code that handles kprobes"
                        : is_listed ? "it is blacklisted: the kernel allows no kprobe in code that handles them"
                                    : why_untraceable(kernel, symbol);
    add_site(request, probe, site, selection);
    if (has_arguments && (matches.is_exact || names_source_values(probe)) && contains(symbol.name, ".")) {
      selection.note(fmt::format("{} is a compiler's clone: its arguments may differ from those of {}", symbol.name,
                                 without_clone_suffix(symbol.name)));
    }
  });
}

void select_address(const Request& request, const Kernel& kernel, const Probe& probe, Selection& selection) {
  const auto address = parse_number(std::string_view(probe.where).substr(2), 16);
  if (!address) throw UsageError("bad probe: '" + probe.where + "' is not an address");
  const uint64_t place = *address + probe.offset.value_or(0);
  const KernelSymbol* symbol = kernel.symbols.find(place);
  const bool is_at_symbol = symbol != nullptr && symbol->address == *address;
  ProbeSite site = site_with_values(request, kernel, probe, is_at_symbol ? symbol : nullptr, selection);
  site.is_function_start = symbol != nullptr && symbol->address == place;
  site.as_function = site.as_function && site.is_function_start;
  if (!site.as_function) std::erase_if(site.at_entry, [](const FetchArgument& a) { return a.name == kCallerField; });
  site.name = name_to_show(probe, symbol != nullptr ? symbol->name : probe.where);
  site.place = fmt::format("{:#x}", place);
  site.refusal_hint = "the address may not be in the kernel's code";
  add_site(request, probe, site, selection);
}

}  // namespace

void select_kernel_functions(const Request& request, const Kernel& kernel, const Probe& probe,
                             const EngineChoice& engine, Selection& selection) {
  require_ftrace_enabled(kernel);
  const bool is_address = probe.where.starts_with("0x");
  const bool uses_tracer = engine.tracer != Tracer::none && fits_a_tracer(request, probe) && !is_address;
  if (!uses_tracer && request.question == Question::graph) {
    throw UsageError("graph takes the names of kernel functions, and '" + probe.typed + "' is more than that",
                     "`zond trace` shows values, offsets and returns");
  }
  if (engine.tracer == Tracer::profiler && (!uses_tracer || !probe.condition.empty())) {
    throw UsageError("the profiler only counts whole functions, and '" + probe.typed + "' asks for more",
                     "leave out --engine profiler");
  }
  if (!uses_tracer) require_kprobes(kernel, probe, engine);
  if (is_address) return select_address(request, kernel, probe, selection);

  const auto await_modules = [&] {
    return !selection.awaited_modules.empty() &&
           select_awaited_functions(request, kernel, probe, uses_tracer,
                                    site_with_values(request, kernel, probe, nullptr, selection), selection);
  };
  FunctionMatches matches;
  try {
    matches = find_kernel_functions(kernel, probe);
  } catch (const Error&) {
    if (!await_modules()) throw;
    if (uses_tracer) select_for_tracer(request, kernel, probe, {}, selection);
    return;
  }
  if (!matches.is_exact) await_modules();
  if (matches.skipped > 0) {
    selection.notes.push_back(fmt::format("'{}': skipped {} that cannot be traced (notrace, blacklisted or init code)",
                                          probe.where, count_of(matches.skipped, "function")));
  }
  if (uses_tracer) return select_for_tracer(request, kernel, probe, matches, selection);
  if (!engine.why_probes.empty() && is_bare(probe) && !includes(selection.notes, engine.why_probes)) {
    selection.notes.push_back(engine.why_probes);
  }
  select_for_kprobes(request, kernel, probe, matches, engine, selection);
}

void select_kernel_line(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                        Selection& selection) {
  require_kprobes(kernel, probe, {});
  add_kernel_line(request, kernel, probe, kind, kprobe_fetch_syntax(kernel, probe), selection);
}

}  // namespace zond
