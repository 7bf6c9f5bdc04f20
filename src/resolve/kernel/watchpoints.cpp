#include <fmt/core.h>
#include <fmt/format.h>

#include "base/near_matches.h"
#include "decode/watch_event.h"
#include "resolve/kernel/kernel.h"
#include "symbols/demangle.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/elf/load_address.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {
namespace {

constexpr uint64_t kKernelHalf = uint64_t{1} << 63;

void require_watchpoints(const Kernel& kernel, const Probe& probe) {
  const std::string start = "cannot set '" + probe.typed + "': ";
  if (kernel.machine == "aarch64" || kernel.machine.starts_with("arm")) {
    throw Error(
        start + "on ARM a watchpoint could hang the target",
        "it stops before the access and has to step over it, which never ends for an atomic update, nor if an\n"
        "interrupt always comes first. A probe can show the variable instead: `zond trace 'FUNCTION @VARIABLE'`");
  }
  if (kernel.machine != "x86_64")
    throw Error(start + "zond has watchpoints on x86-64 only, and this is " + kernel.machine);
  if (kernel.symbols.find_by_name(kWatchHandler) == nullptr)
    throw Error(start + "this kernel has no hardware breakpoints",
                "it needs CONFIG_HAVE_HW_BREAKPOINT and CONFIG_PERF_EVENTS");
}

const ElfSymbol* find_variable(const Binary& binary, const std::string& name) {
  const ElfSymbol* found = nullptr;
  for (const ElfSymbol& symbol : binary.symbols()) {
    const bool is_named = symbol.name == name || (symbol.name.starts_with("_") && source_name(symbol.name) == name);
    if (!is_named || symbol.is_function) continue;
    if (found != nullptr && found->address != symbol.address)
      throw Error(binary.name() + " has several variables named '" + name + "'", "watch one by its address");
    found = &symbol;
  }
  return found;
}

// These give the size of the whole variable, or 0 if it is not known.
WatchedMemory locate_in_kernel(const Kernel& kernel, const Watchpoint& watch) {
  NearMatches near(watch.variable);
  const KernelSymbol* found = nullptr;
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (symbol.name != watch.variable || (!watch.binary.empty() && symbol.module != watch.binary)) continue;
    if (found != nullptr && found->address != symbol.address) {
      throw Error("the kernel has several variables named '" + watch.variable + "'",
                  "watch one by its address, from /proc/kallsyms, or as watch:MODULE:" + watch.variable);
    }
    found = &symbol;
  }
  if (found == nullptr) {
    for (const KernelSymbol& symbol : kernel.symbols.all()) {
      if (!symbol.is_code()) near.consider(symbol.name);
    }
    throw Error("no kernel variable is named '" + watch.variable + "'",
                kernel.symbols.find_by_name("jiffies") == nullptr
                    ? "without CONFIG_KALLSYMS_ALL the kernel lists no variables; watch:0xADDR/SIZE takes an address"
                    : near.question());
  }
  if (!kernel.symbols.has_addresses())
    throw Error("kernel.kptr_restrict hides the address of '" + watch.variable + "'",
                "`sysctl kernel.kptr_restrict=1` shows it to root");
  if (found->is_code())
    throw Error("'" + watch.variable + "' is a function, not a variable",
                "`zond trace " + watch.variable + "` shows its calls");

  const Binary* debug =
      kernel.sources != nullptr ? kernel.sources->any_debug_info(std::string(found->module)) : nullptr;
  const ElfSymbol* described = debug != nullptr ? find_variable(*debug, watch.variable) : nullptr;
  return {found->address, described != nullptr ? described->size : 0};
}

// A program's addresses mean something in one process only.
WatchedMemory in_the_one_process(const Question& question, const Probe& probe, uint64_t address) {
  using Owner = WatchedMemory::Owner;
  const Scope& scope = question.scope;
  if (scope.processes.size() + scope.threads.size() == 1)
    return {address, 0, Owner::task, scope.processes.empty() ? scope.threads[0] : scope.processes[0]};
  if (!scope.has_ids() && !question.command.empty()) return {address, 0, Owner::command};
  throw UsageError("'" + probe.typed + "' is in a program's memory, so it needs one process",
                   "give one -p PID, or `-- COMMAND`");
}

uint64_t load_bias_for(const Question& question, Sources& sources, const Binary& binary, Findings& findings) {
  const Scope& scope = question.scope;
  if (scope.has_ids()) {
    const Tid task = scope.processes.empty() ? scope.threads[0] : scope.processes[0];
    if (const auto bias = load_bias_in_process(sources.files(), binary, task)) return *bias;
    throw Error("process " + std::to_string(task) + " has not loaded " + binary.name());
  }
  const std::vector<FoundBinary>& command = sources.binaries().find(question.program());
  const auto bias = load_bias_without_randomisation(binary.elf());
  if (!bias || command.empty() || command.front().binary->elf().image() != binary.elf().image()) {
    throw Error("where " + binary.name() + " will be in the command's memory is not known before it runs",
                "run that program itself as the command, or start it first and give its -p");
  }
  if (*bias != 0) findings.note("the command runs without address randomisation, so that its variable can be found");
  return *bias;
}

WatchedMemory locate_in_program(const Resolving& resolving, const Watchpoint& watch) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  const WatchedMemory owned = in_the_one_process(question, probe, 0);
  const Binary& binary = *kernel.sources->binaries().require(watch.binary).front().binary;
  const ElfSymbol* variable = find_variable(binary, watch.variable);
  if (variable == nullptr) {
    NearMatches near(watch.variable);
    for (const ElfSymbol& symbol : binary.symbols()) {
      if (!symbol.is_function) near.consider(symbol.name);
    }
    throw Error(
        binary.name() + " has no variable named '" + watch.variable + "'",
        near.question().empty() ? "it must be global or static, not thread-local, and not stripped" : near.question());
  }

  // With these among the kernel's symbols, `ip` and `caller` name the program's functions, also in a recording.
  const uint64_t bias = load_bias_for(question, *kernel.sources, binary, findings);
  std::string module(base_name(binary.name()));
  std::ranges::replace_if(
      module, [](char c) { return c <= ' ' || c == ']'; }, '_');
  for (const ElfSymbol& symbol : binary.symbols()) {
    std::string name = source_name(symbol.name);
    std::erase_if(name, [](char c) { return c <= ' '; });
    if (symbol.is_function && !name.empty())
      findings.program_symbols += fmt::format("{:016x} t {}\t[{}]\n", symbol.address + bias, name, module);
  }
  return {variable->address + bias, variable->size, owned.owner, owned.task};
}

bool is_in_program(const Watchpoint& watch, const Sources* sources) {
  return !watch.binary.empty() && sources != nullptr && !sources->is_loaded_module(watch.binary);
}

uint32_t size_to_watch(const Probe& probe, const Watchpoint& watch, const WatchedMemory& memory, Findings& findings) {
  if (memory.size != 0 && watch.offset + watch.size.value_or(1) > memory.size)
    throw Error(
        fmt::format("cannot set '{}': {} has only {}", probe.typed, watch.variable, count_of(memory.size, "byte")));
  if (watch.size) return *watch.size;
  if (memory.size == 0 || watch.offset != 0) {
    findings.note(fmt::format(
        "the size of '{}' is not known: watching 4 bytes. /1, /2 or /8 after the name gives another", watch.variable));
    return 4;
  }
  if (memory.size <= 8 && (memory.size & (memory.size - 1)) == 0) return memory.size;
  throw Error(fmt::format("cannot set '{}': {} has {} bytes, and the hardware watches 1, 2, 4 or 8", probe.typed,
                          watch.variable, memory.size),
              "choose a part of it, as in " + watch.variable + "+8/4");
}

std::string value_type(const Probe& probe, uint32_t size) {
  if (probe.values.empty()) return size == 4 ? "s32" : fmt::format("u{}", 8 * size);
  const Value& value = probe.values.front();
  if (probe.values.size() > 1 || value.expression != "value" || value.name != "value" || value.type.empty())
    throw UsageError("a watchpoint has the fields value and ip, and takes no others",
                     "`value:x32` gives the value another type");
  return value.type;
}

}  // namespace

void resolve_watchpoint(const Resolving& resolving, const Watchpoint& watch) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  if (question.needs().callees())
    throw UsageError("'" + probe.typed + "' is a watchpoint, which `zond trace`, `zond count` and `zond hist` take");
  require_watchpoints(kernel, probe);
  const bool is_in_kernel = watch.address ? *watch.address >= kKernelHalf : !is_in_program(watch, kernel.sources.get());
  if (is_in_kernel && is_per_cpu_variable(kernel.symbols, watch.variable, watch.binary)) {
    throw Error("'" + watch.variable + "' is a per-CPU variable, which has no one address",
                "watch one CPU's copy by its address, which is the symbol's plus __per_cpu_offset[CPU]");
  }
  const WatchedMemory memory =
      !watch.address ? (is_in_kernel ? locate_in_kernel(kernel, watch) : locate_in_program(resolving, watch))
      : is_in_kernel ? WatchedMemory{*watch.address}
                     : in_the_one_process(question, probe, *watch.address);
  const uint32_t size = size_to_watch(probe, watch, memory, findings);
  const uint64_t address = memory.address + watch.offset;
  if (address % size != 0) {
    throw Error(fmt::format("cannot set '{}': {:#x} is not aligned to its size of {} bytes, as the hardware needs",
                            probe.typed, address, size),
                fmt::format("/{} watches as much as is aligned there", address & (0 - address)));
  }

  // The trap comes just after the access, so the memory has what was written.
  const Operand value{Operand::Base::address, fmt::format("{:#x}", address), address, {{0, ""}}};
  add_site(resolving, {.name = probe.where,
                       .place = WatchedMemory{address, size, memory.owner, memory.task, watch.sees_reads},
                       .at_entry = {{"value", value, value_type(probe, size)}, {kWatchIpField, {}, "symbol"}},
                       .is_function_start = false,
                       .is_one_hit = true});
}

bool watches_movable_variable(const Question& question, Sources& sources) {
  if (question.scope.has_ids() || !sources.knows_architecture()) return false;
  return std::ranges::any_of(question.probes, [&](const Probe& probe) {
    const std::optional<Watchpoint> watch = Watchpoint::of(probe);
    return watch && is_in_program(*watch, &sources) &&
           load_bias_without_randomisation(sources.binaries().require(watch->binary).front().binary->elf()) != 0;
  });
}

}  // namespace zond
