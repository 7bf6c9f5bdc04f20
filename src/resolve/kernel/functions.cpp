#include <fmt/format.h>

#include "probe/condition.h"
#include "probe/function_pattern.h"
#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"
#include "resolve/site_values.h"

namespace zond {
namespace {

// Whether the calls are all that the probe asks for, with their callers or their durations.
bool wants_only_calls(const Question& question, const Probe& probe) {
  const Needs needs = question.needs();
  if (!probe.is_bare() || mentions(probe.condition, "ret") || !implied_fields(probe).empty()) return false;
  if (needs.histogram || needs.returns || probe.where.starts_with("0x")) return false;
  return !needs.values() || !mentions(both_conditions(probe.condition, question.filter), kDurationField);
}

Probe without_graph_values(Probe probe) {
  std::erase_if(probe.values, [](const Value& value) { return value.is_of_any_function(); });
  return probe;
}

// At a function's first instruction. Empty for a processor that is not known.
Operand return_address_on(const std::string& machine) {
  if (machine == "x86_64" || machine.ends_with("86")) return {Operand::Base::stack_slot};
  if (machine == "aarch64") return Operand::of_register("x30");
  if (machine.starts_with("arm")) return Operand::of_register("lr");
  return machine.starts_with("riscv") ? Operand::of_register("ra") : Operand();
}

// `symbol` is null for an address that is not the start of one.
Site site_with_values(const Resolving& resolving, const KernelSymbol* symbol) {
  const Probe& probe = resolving.probe;
  Site site{.is_function_start = probe.offset.value_or(0) == 0};
  add_kernel_values(resolving, symbol, site);
  const Operand caller = return_address_on(resolving.kernel.machine);
  if (resolving.question.needs().values() && probe.is_bare() && site.at_entry.empty() && !caller.empty()) {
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
void keep_symbols_for_offset(const Probe& probe, uint64_t offset, FunctionMatches& matches) {
  const auto is_clone = [](const KernelSymbol* symbol) { return contains(symbol->name, "."); };
  if (!std::ranges::all_of(matches.symbols, is_clone)) std::erase_if(matches.symbols, is_clone);
  for (const KernelSymbol* symbol : matches.symbols) {
    if (symbol->size == 0 || offset < symbol->size || !matches.is_exact) continue;
    throw Error(fmt::format("cannot probe '{}': {} is only {:#x} bytes long", probe.typed, symbol->name, symbol->size));
  }
  std::erase_if(matches.symbols, [&](auto* symbol) { return symbol->size != 0 && offset >= symbol->size; });
}

void add_awaited_sites(const Resolving& resolving, const std::vector<std::string>& modules) {
  const Probe& probe = resolving.probe;
  const FunctionPattern pattern(probe.where);
  for (const std::string& module : modules) {
    Site site = site_with_values(resolving, nullptr);
    if (!pattern.is_exact()) {
      throw Error(
          fmt::format("'{}' needs kprobes here, and a glob cannot be matched before {} is loaded", probe.typed, module),
          "name each function, or load the module first");
    }
    site.name = probe.raw && !probe.raw->name.empty() ? probe.raw->name : pattern.name();
    site.place = KernelCode{pattern.name(), probe.offset.value_or(0), module};
    add_site(resolving, std::move(site));
  }
}

void add_function_sites(const Resolving& resolving, FunctionSet functions) {
  const Kernel& kernel = resolving.kernel;
  const Probe& probe = resolving.probe;
  FunctionMatches& matches = functions.matches;
  add_awaited_sites(resolving, functions.awaited_modules);
  if (matches.symbols.empty() && matches.traceable.empty()) return;
  const uint64_t offset = probe.offset.value_or(0);
  if (offset != 0) keep_symbols_for_offset(probe, offset, matches);
  if (matches.symbols.empty()) throw Error("cannot probe '" + probe.typed + "': no such place is in /proc/kallsyms");
  if (matches.symbols.size() > kMostFunctionSites) {
    throw Error(fmt::format("'{}' matches {} functions, and at most {} can have probes of their own", probe.where,
                            matches.symbols.size(), kMostFunctionSites),
                "narrow the pattern");
  }
  const std::vector<KernelCode> places = places_of(kernel, matches.symbols, offset);
  const bool is_listed = !matches.traceable.empty();
  for_each_match(probe, places.size(), "function", resolving.findings, [&](size_t i) {
    const KernelSymbol& symbol = *matches.symbols[i];
    Site site = site_with_values(resolving, &symbol);
    const bool has_arguments = !site.as_function && !site.at_entry.empty();
    // One of several namesakes or clones may turn out to be blacklisted.
    site.is_optional = !matches.is_exact || places.size() > 1;
    site.name = name_to_show(probe, symbol.name);
    site.place = places[i];
    site.refusal_hint = kernel.functions.empty() ? "it is notrace, or blacklisted as code that handles kprobes"
                        : is_listed ? "it is blacklisted: the kernel allows no kprobe in code that handles them"
                                    : why_untraceable(kernel, symbol);
    add_site(resolving, std::move(site));
    if (has_arguments && (matches.is_exact || names_source_values(probe)) && contains(symbol.name, ".")) {
      resolving.findings.note(fmt::format("{} is a compiler's clone: its arguments may differ from those of {}",
                                          symbol.name, without_clone_suffix(symbol.name)));
    }
  });
}

void resolve_address(const Resolving& resolving) {
  const Probe& probe = resolving.probe;
  const auto address = parse_number(std::string_view(probe.where).substr(2), 16);
  if (!address) throw UsageError("bad probe: '" + probe.where + "' is not an address");
  const uint64_t place = *address + probe.offset.value_or(0);
  const KernelSymbol* symbol = resolving.kernel.symbols.find(place);
  Site site = site_with_values(resolving, symbol != nullptr && symbol->address == *address ? symbol : nullptr);
  site.is_function_start = symbol != nullptr && symbol->address == place;
  site.as_function = site.as_function && site.is_function_start;
  if (!site.as_function) std::erase_if(site.at_entry, [](const FetchArgument& a) { return a.name == kCallerField; });
  site.name = name_to_show(probe, symbol != nullptr ? symbol->name : probe.where);
  site.place = KernelCode{.offset = place, .address = place};
  site.refusal_hint = "the address may not be in the kernel's code";
  add_site(resolving, std::move(site));
}

FunctionSet find_functions_now_and_later(const Resolving& resolving) {
  const std::string named = FunctionPattern(resolving.probe.where).module();
  FunctionSet functions{.awaited_modules = awaited_modules(resolving.question, resolving.kernel)};
  std::erase_if(functions.awaited_modules,
                [&](auto& module) { return !named.empty() && !Glob(named).matches(module); });
  try {
    functions.matches = find_kernel_functions(resolving.kernel, resolving.probe);
    if (functions.matches.is_exact) functions.awaited_modules.clear();
  } catch (const Error&) {
    if (functions.awaited_modules.empty()) throw;
  }
  return functions;
}

}  // namespace

void resolve_kernel_functions(const Resolving& resolving) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  const bool is_graph = question.needs().callees();
  const bool is_plain = wants_only_calls(question, is_graph ? without_graph_values(probe) : probe);
  if (!is_plain && is_graph) {
    throw UsageError(
        "the kernel's graph takes functions with $args and $retval, and '" + probe.typed + "' is more than that",
        "`zond trace` shows other values, offsets and returns");
  }
  if (probe.where.starts_with("0x")) return resolve_address(resolving);

  FunctionSet functions = find_functions_now_and_later(resolving);
  if (functions.matches.skipped > 0) {
    findings.notes.push_back(fmt::format("'{}': skipped {} that cannot be traced (notrace, blacklisted or init code)",
                                         probe.where, count_of(functions.matches.skipped, "function")));
  }
  if (!is_plain) return add_function_sites(resolving, std::move(functions));
  functions.condition = condition_for(resolving, {std::string(kDurationField)});
  resolved.functions = std::move(functions);
}

std::vector<Site> sites_of(const ResolvedProbe& resolved, const Question& question, const Kernel& kernel,
                           Findings& findings) {
  if (!resolved.functions) return resolved.sites;
  ResolvedProbe each;
  add_function_sites({question, kernel, resolved.probe, findings, each}, *resolved.functions);
  return std::move(each.sites);
}

std::vector<std::string> awaited_modules(const Question& question, const Kernel& kernel) {
  std::vector<std::string> modules = question.modules;
  std::erase_if(modules, [&](const std::string& module) {
    return std::ranges::any_of(kernel.symbols.all(), [&](auto& symbol) { return symbol.module == module; });
  });
  return modules;
}

}  // namespace zond
