#include "resolve/kernel/values.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "probe/condition.h"
#include "resolve/site_values.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

bool uses_result(const Question& question, const Probe& probe) {
  if (probe.raw || probe.offset.value_or(0) != 0) return false;
  const auto is_plain_result = [](const Value& value) { return value.expression == "$retval" && value.type.empty(); };
  return question.needs().returns || (probe.at_return && probe.values.empty()) ||
         std::ranges::any_of(probe.values, is_plain_result) || mentions(probe.condition, "ret");
}

// Static functions that share a name are in the same order in the file as in the running kernel.
std::vector<const ElfSymbol*> namesakes_in_file(const Binary& binary, std::string_view name) {
  std::vector<const ElfSymbol*> all;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (symbol.is_function && symbol.name == name) all.push_back(&symbol);
  }
  return all;
}

std::vector<const KernelSymbol*> running_namesakes(const Kernel& kernel, std::string_view name,
                                                   std::string_view module) {
  std::vector<const KernelSymbol*> all;
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (symbol.is_code() && symbol.name == name && symbol.module == module) all.push_back(&symbol);
  }
  return all;
}

template <typename From, typename To>
const To* of_same_rank(const From* symbol, const std::vector<const From*>& among,
                       const std::vector<const To*>& others) {
  const size_t rank = std::find(among.begin(), among.end(), symbol) - among.begin();
  return among.size() == others.size() && rank < others.size() ? others[rank] : nullptr;
}

SourceScope scope_from_dwarf(const Binary& binary, const CodePlace& place, bool is_entry) {
  SourceScope scope = binary.scope_at(place, is_entry);
  if (is_entry)
    scope.result =
        result_at_return(binary.debug_info()->prototype_of(place).result, Operand::result(), binary.architecture());
  return scope;
}

std::optional<SourceScope> scope_in(const Binary* binary, const Kernel& kernel, const KernelSymbol& symbol,
                                    uint64_t offset) {
  if (binary == nullptr) return std::nullopt;
  const ElfSymbol* in_file = of_same_rank(&symbol, running_namesakes(kernel, symbol.name, symbol.module),
                                          namesakes_in_file(*binary, symbol.name));
  const auto place = in_file != nullptr ? binary->debug_info()->function_at(in_file->address + offset) : std::nullopt;
  return place ? std::optional(scope_from_dwarf(*binary, *place, offset == 0)) : std::nullopt;
}

std::optional<SourceScope> scope_from_btf(Sources& sources, const KernelSymbol& symbol) {
  const auto prototype = kernel_prototype(sources, symbol.name, symbol.module);
  if (!prototype) return std::nullopt;
  const Architecture& architecture = sources.architecture();
  return SourceScope{.function = std::string(symbol.name),
                     .architecture = &architecture,
                     .is_kernel = true,
                     .parameters = parameters_at_entry(*prototype, architecture),
                     .result = result_at_return(prototype->result, Operand::result(), architecture)};
}

Error no_names(Sources& sources, const Probe& probe, const KernelSymbol& symbol) {
  const Architecture& architecture = sources.architecture();
  if (probe.offset.value_or(0) != 0) {
    return Error(
        fmt::format("'{}': names at an offset need the kernel's debug information, which says where each has moved",
                    probe.typed),
        "give it with --vmlinux FILE, or probe the function's entry");
  }
  const std::string cause = sources.btf("") == nullptr ? "this kernel has no BTF (CONFIG_DEBUG_INFO_BTF)"
                            : sources.btf(std::string(symbol.module)) == nullptr
                                ? fmt::format("the module {} has no BTF", symbol.module)
                                : fmt::format("the kernel's BTF does not describe {}", symbol.name);
  return Error(
      fmt::format("{}, so the names in '{}' are not known", cause, probe.typed),
      fmt::format("on {} the arguments are in registers: '{} {}'\n--vmlinux FILE gives names from debug information",
                  architecture.name, symbol.name, architecture.register_form()));
}

bool is_path_name(std::string_view name) {
  return name.ends_with("filename") || contains(name, "path") || name == "oldname" || name == "newname" ||
         name == "dir_name" || name == "new_root" || name == "put_old" || name.starts_with("special");
}

// An argument is gone by the time of the return, so it is fetched at the entry even for `%return`.
bool is_fetched_at_exit(const Probe& probe, const Value& value) {
  if (probe.raw) return probe.at_return;
  return value.uses_return_value() || (probe.at_return && !contains(value.expression, "$arg"));
}

AddOperand kernel_operands(const Kernel& kernel, const Probe& probe) {
  return [&kernel, &probe](const Value& value, Site& site) {
    if (!value.is_fetch() && !probe.raw) {
      throw UsageError("bad probe: '" + value.expression + "' is not in the kernel's fetch syntax",
                       point_at(probe.typed, probe.typed.rfind(value.typed)) +
                           "\na value is a register, an argument or memory: %di, $arg1, +8($arg2):u32, @jiffies");
    }
    if (value.uses_return_value() && !site.is_function_start) {
      throw UsageError("bad probe: $retval needs the function itself, without an offset",
                       point_at(probe.typed, probe.typed.rfind("$retval")));
    }
    Operand operand = Operand::parse(value.expression);
    // 32-bit ARM has no $argN.
    const Architecture* architecture = Architecture::of_uname(kernel.machine);
    if (architecture != nullptr && architecture->instruction_set == InstructionSet::arm)
      operand = with_argument_placed(operand, *architecture);
    const bool is_plain_result = value.expression == "$retval" && value.type.empty() && !probe.raw;
    (is_fetched_at_exit(probe, value) ? site.at_exit : site.at_entry)
        .push_back({value.name, operand, is_plain_result ? "s32" : value.type, value.typed});
  };
}

// Nothing if the probe needs no types, or is content without.
std::optional<SourceScope> scope_for(const Resolving& resolving, const KernelSymbol& symbol) {
  const Kernel& kernel = resolving.kernel;
  const Probe& probe = resolving.probe;
  const bool needs_names = names_source_values(probe);
  if (kernel.sources == nullptr || (!needs_names && probe.wanted.empty() && !uses_result(resolving.question, probe)))
    return std::nullopt;
  Sources& sources = *kernel.sources;
  const std::string module(symbol.module);
  const uint64_t offset = probe.offset.value_or(0);

  auto scope = scope_in(sources.given_debug_info(module), kernel, symbol, offset);
  if (!scope && offset == 0) scope = scope_from_btf(sources, symbol);
  if (!scope && needs_names) scope = scope_in(sources.any_debug_info(module), kernel, symbol, offset);
  if (!scope && needs_names && (probe.values.empty() || std::ranges::any_of(probe.values, is_from_source)))
    throw no_names(sources, probe, symbol);
  return scope;
}

}  // namespace

std::optional<Prototype> kernel_prototype(Sources& sources, std::string_view symbol, std::string_view module) {
  const Btf* btf = sources.knows_architecture() ? sources.btf(std::string(module)) : nullptr;
  if (btf == nullptr) return std::nullopt;
  auto prototype = btf->find_function(symbol);
  return prototype ? prototype : btf->find_function(without_clone_suffix(symbol));
}

void add_kernel_values(const Resolving& resolving, const KernelSymbol* symbol, Site& site) {
  const Probe& probe = resolving.probe;
  const AddOperand as_fetched = kernel_operands(resolving.kernel, probe);
  const auto scope = symbol != nullptr ? scope_for(resolving, *symbol) : std::nullopt;
  if (!scope) {
    for (const Value& value : probe.values) as_fetched(value, site);
    return;
  }
  for (const std::string& note : add_source_values(probe, *scope, as_fetched, site)) resolving.findings.note(note);
  if (!site.at_exit.empty() || probe.at_return) mark_paths(site);
}

const Binary& require_kernel_debug_info(Sources& sources, const std::string& module, const std::string& typed) {
  if (const Binary* binary = sources.any_debug_info(module)) return *binary;
  throw Error(fmt::format("'{}' needs the debug information of {}", typed,
                          module.empty() ? "the kernel" : "the module " + module),
              module.empty() ? "give it with --vmlinux FILE, or install the kernel's debug package"
                             : "give it with --vmlinux FILE.ko, or install the kernel's debug package");
}

void resolve_kernel_line(const Resolving& resolving, const ProbeKind& kind) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  const auto line = parse_file_and_line(kind.name);
  if (!line || probe.at_return || probe.offset) {
    throw UsageError("bad probe: '" + probe.typed + "' is not a file and a line",
                     "one is written as kernel:fs/read_write.c:470");
  }
  const Binary& binary = require_kernel_debug_info(*kernel.sources, kind.owner, probe.typed);
  bool is_running = false;
  for (const CodePlace& place : binary.debug_info()->places_of_line(line->file, line->line)) {
    const ElfSymbol* function = binary.function_at(place.address);
    const KernelSymbol* symbol = function == nullptr
                                     ? nullptr
                                     : of_same_rank(function, namesakes_in_file(binary, function->name),
                                                    running_namesakes(kernel, function->name, kind.owner));
    if (symbol == nullptr) continue;
    is_running = true;
    const uint64_t offset = place.address - function->address;
    Site site{.name = probe.where,
              .place = places_of(kernel, {symbol}, offset).front(),
              .is_function_start = false,
              .refusal_hint = "the line may be in code that is blacklisted, or that the kernel patches"};
    SourceScope scope = binary.scope_at(place, offset == 0 && place.instance == place.function);
    for (const std::string& note : add_source_values(probe, scope, kernel_operands(kernel, probe), site))
      findings.note(note);
    add_site(resolving, site);
  }
  if (!is_running) {
    throw Error("the code of '" + probe.where + "' is not in the running kernel",
                "it may be init code, or in a module that is not loaded");
  }
}

void mark_paths(Site& site) {
  for (FetchArgument& argument : site.at_entry) {
    ProbeValue* value = argument.value ? &*argument.value : nullptr;
    if (value == nullptr || !value->is_behind_pointer) continue;
    value->is_path = is_path_name(value->name) || is_path_name(argument.typed.substr(argument.typed.find('=') + 1));
  }
}

// Every path goes through one function, of which the compiler may have inlined the first part into its callers. It
// returns a struct filename, which starts with the kernel's copy.
std::vector<FetchPlace> path_copies(const Kernel& kernel) {
  const Operand result = Operand::result();
  std::vector<FetchPlace> places;
  const auto add = [&](const char* function, const Operand& user_address) {
    if (kernel.symbols.find_by_name(function) == nullptr) return false;
    places.push_back({KernelCode{function},
                      {{"result", result}, {"address", user_address}, {"text", result.load(0).load(0), "string"}}});
    return true;
  };
  const Operand in_struct = result.load(kernel.sources->architecture().word_size);
  // The first came when the struct lost the user's pointer, and after return probes had learnt to keep arguments.
  if (add("do_getname", {.base = Operand::Base::argument, .number = 1}) || add("getname_flags.part.0", in_struct))
    return places;
  for (const char* function : {"getname_flags", "getname"}) add(function, in_struct);
  return places;
}

std::vector<FetchPlace> exec_arguments(const Kernel& kernel, uint32_t count) {
  const KernelSymbol* symbol = kernel.symbols.find_by_name("finalize_exec");
  const auto scope = symbol != nullptr ? scope_from_btf(*kernel.sources, *symbol) : std::nullopt;
  if (!scope || scope->parameters.empty()) return {};
  const auto member = [&](const char* name) {
    return resolve_value(*scope, scope->parameters[0].name + "->" + name, "x64").operand;
  };
  const uint32_t word = scope->architecture->word_size;
  FetchPlace place{KernelCode{.symbol = "finalize_exec", .address = symbol->address},
                   {{"file", member("filename")}, {"interpreter", member("interp")}, {"count", member("argc"), "s32"}}};
  // On the new stack, the list follows the count.
  add_fetch(place.arguments, "argv",
            fetch_object(Location::memory(member("p"), word), {"strings", ValueType::Takes::strings, count}, word), "");
  return {place};
}

}  // namespace zond
