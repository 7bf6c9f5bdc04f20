#include "plan/watchpoints.h"

#include <fmt/core.h>

#include <cerrno>

#include "base/near_matches.h"
#include "base/strings.h"
#include "decode/watch_event.h"
#include "plan/step_failure.h"
#include "symbols/demangle.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/elf/load_address.h"
#include "symbols/kernel/btf.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {
namespace {

constexpr const char* kWatchHandler = "perf_bp_event";
constexpr const char* kSampleWriter = "perf_output_begin_forward";
constexpr size_t kDebugRegisters = 4;
constexpr uint64_t kKernelHalf = uint64_t{1} << 63;

struct WatchedMemory {
  uint64_t address = 0;
  uint64_t size = 0;  // of the whole variable; 0 if not known
  std::string owner;  // as Action::Op::watch takes it
};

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
  if (!kernel.has_kprobes()) throw Error(start + "its hits come by a kprobe", "the kernel needs CONFIG_KPROBE_EVENTS");
  if (kernel.files.text("/proc/sys/kernel/ftrace_enabled") == "0" ||
      kernel.files.text("/sys/kernel/debug/kprobes/enabled") == "0")
    throw Error(start + "its hits come by a kprobe, and kprobes or ftrace are switched off",
                "`zond doctor` says which");
}

std::string all_cpus(const Kernel& kernel) {
  std::string owner = "cpus";
  for (const uint32_t cpu : kernel.online_cpus()) owner += " " + std::to_string(cpu);
  return owner;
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
  return {found->address, described != nullptr ? described->size : 0, all_cpus(kernel)};
}

// A program's addresses mean something in one process only.
std::string user_owner(const Request& request, const Session& session, const Probe& probe) {
  const Scope& scope = request.scope;
  if (scope.processes.size() == 1 && scope.threads.empty()) return "process " + std::to_string(scope.processes[0]);
  if (scope.threads.size() == 1 && scope.processes.empty()) return "process " + std::to_string(scope.threads[0]);
  if (scope.processes.empty() && scope.threads.empty() && !session.command_name.empty())
    return "command " + std::to_string(session.spawned_command);
  throw UsageError("'" + probe.typed + "' is in a program's memory, so it needs one process",
                   "give one -p PID, or `-- COMMAND`");
}

uint64_t load_bias_for(const Request& request, const Session& session, Sources& sources, const Binary& binary,
                       Selection& selection) {
  const Scope& scope = request.scope;
  if (!scope.processes.empty() || !scope.threads.empty()) {
    const Tid task = scope.processes.empty() ? scope.threads[0] : scope.processes[0];
    if (const auto bias = load_bias_in_process(sources.files(), binary, task)) return *bias;
    throw Error("process " + std::to_string(task) + " has not loaded " + binary.name());
  }
  const std::vector<FoundBinary>& command = sources.binaries().find(session.command_name);
  const auto bias = load_bias_without_randomisation(binary.elf());
  if (!bias || command.empty() || command.front().binary->elf().image() != binary.elf().image()) {
    throw Error("where " + binary.name() + " will be in the command's memory is not known before it runs",
                "run that program itself as the command, or start it first and give its -p");
  }
  if (*bias != 0) selection.note("the command runs without address randomisation, so that its variable can be found");
  return *bias;
}

WatchedMemory locate_in_program(const Request& request, const Kernel& kernel, const Session& session,
                                const Probe& probe, const Watchpoint& watch, Selection& selection) {
  const std::string owner = user_owner(request, session, probe);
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
  const uint64_t bias = load_bias_for(request, session, *kernel.sources, binary, selection);
  std::string module(base_name(binary.name()));
  std::replace_if(
      module.begin(), module.end(), [](char c) { return c <= ' ' || c == ']'; }, '_');
  for (const ElfSymbol& symbol : binary.symbols()) {
    std::string name = source_name(symbol.name);
    std::erase_if(name, [](char c) { return c <= ' '; });
    if (symbol.is_function && !name.empty())
      selection.program_symbols += fmt::format("{:016x} t {}\t[{}]\n", symbol.address + bias, name, module);
  }
  return {variable->address + bias, variable->size, owner};
}

bool is_in_program(const Watchpoint& watch, const Sources* sources) {
  return !watch.binary.empty() && sources != nullptr && !sources->is_loaded_module(watch.binary);
}

uint32_t size_to_watch(const Probe& probe, const Watchpoint& watch, const WatchedMemory& memory, Selection& selection) {
  if (memory.size != 0 && watch.offset + watch.size.value_or(1) > memory.size)
    throw Error(
        fmt::format("cannot set '{}': {} has only {}", probe.typed, watch.variable, count_of(memory.size, "byte")));
  if (watch.size) return *watch.size;
  if (memory.size == 0 || watch.offset != 0) {
    selection.note(fmt::format(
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

// Nothing if the kernel has no BTF, or that has no such member.
std::optional<uint64_t> member_offset(const Kernel& kernel, std::string_view record, std::string_view name) {
  const Btf* btf = kernel.sources != nullptr ? kernel.sources->btf("") : nullptr;
  if (btf == nullptr) return std::nullopt;
  for (const Member& member : btf->find_record(record).members()) {
    if (member.name == name) return member.bit_offset / 8;
  }
  return std::nullopt;
}

// Where a kprobe sees a watchpoint's hits, and the fetch arguments that it has there.
struct HitSource {
  const char* function = kWatchHandler;
  std::string event = "%di";     // the struct perf_event
  std::string ip = "+128(%si)";  // in struct pt_regs
  std::string process;           // only where the hits are samples
};

// Where perf's core is notrace, the watchpoint takes samples, and the kprobe is on the function that would store them.
HitSource hit_source(const Kernel& kernel) {
  const auto is_handler = [](const TraceableFunction& function) { return function.name == kWatchHandler; };
  if (kernel.functions.empty() || std::any_of(kernel.functions.begin(), kernel.functions.end(), is_handler)) return {};
  const auto in_sample = [&](std::string_view name, uint64_t usual) {
    return fmt::format("+{}(%si)", member_offset(kernel, "perf_sample_data", name).value_or(usual));
  };
  return {kSampleWriter, "%dx", in_sample("ip", 64), in_sample("tid_entry", 72)};
}

// The kprobe fires for everyone's watchpoints. Ours has a tag in its attr.config. Without BTF, all places are tried
// that kernels have had for it.
std::string add_tag_fields(const Kernel& kernel, const HitSource& source, ProbeSite& site, uint64_t tag) {
  constexpr uint64_t kConfigInAttributes = 8;
  std::vector<uint64_t> offsets = {216, 224, 232, 240, 208, 248};
  if (const auto known = member_offset(kernel, "perf_event", "attr")) offsets = {*known};
  std::vector<std::string> tests;
  for (const uint64_t attributes : offsets) {
    const uint64_t offset = attributes + kConfigInAttributes;
    const std::string name = kWatchTagField + (tests.empty() ? "" : std::to_string(offset));
    site.at_entry.push_back({name, fmt::format("+{}({}):x64", offset, source.event)});
    tests.push_back(fmt::format("{} == {:#x}", name, tag));
  }
  return join(tests, " || ");
}

}  // namespace

void select_watchpoint(const Request& request, const Kernel& kernel, const Session& session, const Probe& probe,
                       const Watchpoint& watch, Selection& selection) {
  if (request.question == Request::Question::graph || request.engine == Request::Engine::profiler)
    throw UsageError("'" + probe.typed + "' is a watchpoint, which `zond trace`, `zond count` and `zond hist` take");
  require_watchpoints(kernel, probe);
  const bool is_in_kernel = watch.address ? *watch.address >= kKernelHalf : !is_in_program(watch, kernel.sources.get());
  if (is_in_kernel && is_per_cpu_variable(kernel.symbols, watch.variable, watch.binary)) {
    throw Error("'" + watch.variable + "' is a per-CPU variable, which has no one address",
                "watch one CPU's copy by its address, which is the symbol's plus __per_cpu_offset[CPU]");
  }
  WatchedMemory memory;
  if (watch.address) {
    memory = {*watch.address, 0, is_in_kernel ? all_cpus(kernel) : user_owner(request, session, probe)};
  } else if (!is_in_kernel) {
    memory = locate_in_program(request, kernel, session, probe, watch, selection);
  } else {
    memory = locate_in_kernel(kernel, watch);
  }
  const uint32_t size = size_to_watch(probe, watch, memory, selection);
  const uint64_t address = memory.address + watch.offset;
  if (address % size != 0) {
    throw Error(fmt::format("cannot set '{}': {:#x} is not aligned to its size of {} bytes, as the hardware needs",
                            probe.typed, address, size),
                fmt::format("/{} watches as much as is aligned there", address & (0 - address)));
  }

  // The trap comes just after the access, so the memory has what was written.
  const HitSource source = hit_source(kernel);
  const bool is_sampled = !source.process.empty();
  ProbeSite site{.name = probe.where, .place = source.function, .is_function_start = false, .is_one_hit = true};
  site.at_entry = {{"value", fmt::format("@{:#x}:{}", address, value_type(probe, size))},
                   {kWatchIpField, source.ip + ":symbol"}};
  const uint64_t tag = std::hash<std::string>()(session.name + std::to_string(selection.watchpoints.size())) >> 1;
  std::string filter = add_tag_fields(kernel, source, site, tag);
  // Child processes inherit a sampled watchpoint, and have other things at its address.
  if (is_sampled && !is_in_kernel && request.scope.threads.empty()) {
    site.at_entry.push_back({"zond_process", source.process + ":u32"});
    filter = fmt::format("({}) && zond_process == {}", filter, split_words(memory.owner).back());
  }
  const size_t probes_before = selection.dynamic_probes.size();
  add_site(request, probe, std::move(site), selection);
  if (selection.dynamic_probes.size() == probes_before) return;
  if (selection.watchpoints.size() == kDebugRegisters) {
    throw Error("too many watchpoints: the processor has " + count_of(kDebugRegisters, "debug register") + ", and '" +
                probe.typed + "' would need one more");
  }
  selection.dynamic_probes.back().required_filter = filter;
  selection.watchpoints.push_back(
      {probe.typed, fmt::format("{:#x} {} {} {:#x} {} {}", address, size, watch.sees_reads ? "rw" : "w", tag,
                                is_sampled ? "sampled" : "counted", memory.owner)});
}

void add_watchpoint_steps(const Planning& planning) {
  Plan& plan = planning.plan;
  for (const auto& [typed, setting] : plan.selection.watchpoints) {
    plan.add({Action::Op::watch, typed, setting}, {{Action::Op::release, typed}});
  }
}

bool watches_movable_variable(const Request& request, Sources& sources) {
  if (!request.scope.processes.empty() || !request.scope.threads.empty() || !sources.knows_architecture()) return false;
  return std::any_of(request.probes.begin(), request.probes.end(), [&](const Probe& probe) {
    const std::optional<Watchpoint> watch = Watchpoint::of(probe);
    return watch && is_in_program(*watch, &sources) &&
           load_bias_without_randomisation(sources.binaries().require(watch->binary).front().binary->elf()) != 0;
  });
}

Error explain_watchpoint_failure(const std::string& typed, int error_number) {
  const std::string start = "cannot set '" + typed + "': ";
  switch (error_number) {
    case ENOSPC:
      return Error(
          start + "too many watchpoints: the processor's " + count_of(kDebugRegisters, "debug register") + " are taken",
          "a debugger, perf or another zond may have some of them");
    case ENOENT:
    case ENOSYS:
    case ENODEV:
    case EOPNOTSUPP:
      return Error(start + "this kernel or processor has no hardware watchpoints",
                   "it needs CONFIG_HAVE_HW_BREAKPOINT");
    case EINVAL:
      return Error(start + "the kernel allows no watchpoint at that address", "its own entry code must stay unwatched");
    case ESRCH: return Error(start + "the process ended before the capture began");
    case EPERM:
    case EACCES: return SystemError(start + "perf_event_open", error_number, kLockdownHint);
    default: return SystemError(start + "perf_event_open", error_number);
  }
}

}  // namespace zond
