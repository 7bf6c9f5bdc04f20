#include "engine/bpf/hooks.h"

#include <fmt/format.h>

#include "engine/engine.h"
#include "engine/site_events.h"
#include "engine/tracefs/state.h"
#include "resolve/site_values.h"

namespace zond::bpf {
namespace {

using Kind = Hook::Kind;
using Base = Operand::Base;

// Each trampoline takes tens of milliseconds to attach and to remove. A multi link costs more for each hit.
constexpr size_t kMostTrampolines = 16;
constexpr size_t kMostTrampolinesBesideSessions = 4;
// On request. More would have the kernel patch its code for minutes.
constexpr size_t kMostFunctionsOneByOne = 256;

bool is_constant(const Operand& operand) {
  return operand.empty() || operand.base == Base::constant || operand.base == Base::task_name ||
         operand.base == Base::symbol || operand.base == Base::address;
}

// From 0; nothing for what is not in a register for arguments.
std::optional<size_t> parameter_of(const Operand& operand, const Architecture& architecture) {
  const auto registers = architecture.argument_registers;
  if (operand.base == Base::argument && operand.number - 1 < registers.size()) return operand.number - 1;
  for (size_t i = 0; operand.base == Base::in_register && i < registers.size(); ++i) {
    if (architecture.registers[registers[i]] == operand.name) return i;
  }
  return std::nullopt;
}

// Whether its first so many arguments, and its result, are all that the site reads.
bool needs_only_call(const Site& site, size_t parameters, const Architecture& architecture) {
  const auto is_given_at_entry = [&](const FetchArgument& argument) {
    return argument.name == kCallerField || is_constant(argument.operand) ||
           parameter_of(argument.operand, architecture).value_or(SIZE_MAX) < parameters;
  };
  const auto is_given_at_exit = [](auto& one) {
    return is_constant(one.operand) || one.operand.base == Base::result || one.operand.base == Base::entry_field;
  };
  return std::ranges::all_of(site.at_entry, is_given_at_entry) && std::ranges::all_of(site.at_exit, is_given_at_exit);
}

// A program is given registers, so `$argN` becomes one, or a place on the stack.
std::vector<FetchArgument> placed(std::vector<FetchArgument> arguments, const Architecture& architecture) {
  for (FetchArgument& argument : arguments) argument.operand = with_argument_placed(argument.operand, architecture);
  return arguments;
}

}  // namespace

bool may_serve_programs(std::string_view function) {
  static const GlobList kPatterns(
      // Running a program, and its helpers.
      "bpf_* __bpf_* trace_call_bpf rcu_* __rcu_* __srcu_read_* preempt_count_* preempt_schedule* migrate_disable "
      "migrate_enable ftrace_* arch_ftrace_* fprobe_* fgraph_* kprobe_* rethook_* arch_rethook_* "
      "ktime_get_mono_fast* copy_from_kernel_nofault* copy_from_user_nofault strncpy_from_* strscpy* "
      "sized_strscpy memcpy memset "
      // A read that fails.
      "handle_page_fault do_kern_addr_fault do_user_addr_fault spurious_kernel_fault* fault_in_kernel_space "
      "kernelmode_fixup* bad_area_nosemaphore __bad_area_nosemaphore fixup_exception ex_handler_* search_e* "
      "search_kernel_exception* cmp_ex_search do_mem_abort do_translation_fault do_page_fault __do_kernel_fault "
      // Stacks, and sending.
      "unwind_* __unwind_start orc_* get_stack_info* arch_stack_walk kernel_text_address __kernel_text_address "
      "core_kernel_text is_module_text_address __module_address get_perf_callchain get_callchain_entry "
      "perf_callchain_* perf_event_output* perf_output_* perf_prepare_* perf_event_header* __perf_event_header* "
      "irq_work_* __irq_work_* arch_irq_work_* "
      // Where RCU does not watch, no program may run.
      "arch_cpu_idle* default_idle* cpuidle_* mwait_idle intel_idle* acpi_idle_* poll_idle native_safe_halt");
  return kPatterns.matches(function);
}

std::deque<ProbedSite> add_stand_ins(std::deque<ProbedSite>& sites, const KernelFacts& kernel) {
  std::deque<ProbedSite> stand_ins;
  for (ProbedSite& site : sites) {
    const Kind kind = site.hook.kind;
    if (!kernel.has_roomy_sessions() || site.first.event.event == kPathCopyEvent ||
        (kind != Kind::trampoline && kind != Kind::raw_tracepoint && kind != Kind::system_call))
      continue;
    // A list of calls must be whole, and beside sending one the dearer hook costs little.
    if (kind == Kind::system_call && site.output == ProbedSite::Output::events) {
      site.hook.takes_perfs_event = true;
      for (Hook& hook : site.exit_hooks) hook.takes_perfs_event = true;
      continue;
    }
    site.hook.on_with = kCheapPrograms;
    const auto change = [&](Hook& hook) {
      hook.on_with = kStandIns;
      hook.takes_perfs_event = kind == Kind::system_call;
      if (kind == Kind::trampoline)
        hook = {.kind = Kind::session,
                .at_return = hook.at_return,
                .on_with = kStandIns,
                .place = site.function,
                .arguments = hook.arguments};
      if (kind == Kind::raw_tracepoint) hook = {.kind = Kind::tracepoint, .on_with = kStandIns, .target = hook.target};
    };
    ProbedSite& stand_in = stand_ins.emplace_back(site);
    change(stand_in.hook);
    for (Hook& hook : stand_in.exit_hooks) change(hook);
  }
  return stand_ins;
}

HookChooser::HookChooser(const KernelFacts& kernel, const Question& question, const Setbacks& setbacks,
                         size_t kernel_functions)
    : kernel_(kernel), question_(question), setbacks_(setbacks), is_forced_(question.engine == EngineChoice::bpf) {
  if (!kernel.features.has_kprobe_session && kernel_functions > kMostFunctionsOneByOne)
    throw EngineCannot(fmt::format("without kprobe.session it attaches to at most {} functions, and these are {}",
                                   kMostFunctionsOneByOne, kernel_functions));
  has_few_functions_ =
      kernel_functions <= (kernel.has_roomy_sessions() ? kMostTrampolinesBesideSessions : kMostTrampolines);
}

std::optional<Hook> HookChooser::trampoline(const Site& site, const KernelCode& code, std::string& why_not) const {
  const KernelSymbols& symbols = kernel_.kernel.symbols;
  const KernelSymbol* symbol = symbols.find(code.address);
  why_not = !setbacks_.of_trampolines.empty() ? setbacks_.of_trampolines
            : !is_forced_ && kernel_.preempts_trampolines() && !kernel_.has_roomy_sessions()
                ? "this kernel preempts fentry programs, and skips hits meanwhile"
            : code.offset != 0 || symbol == nullptr ? "several functions share its name"
                                                    : "";
  if (!why_not.empty()) return std::nullopt;
  why_not = "the kernel's BTF does not describe it";
  for (const KernelSymbol& alias : symbols.aliases_of(*symbol)) {
    const uint32_t id = symbol->module.empty() ? kernel_.btf.id_of(alias.name, Btf::Kind::function) : 0;
    if (id == 0) continue;
    const Prototype prototype = *kernel_.btf.find_function(alias.name);
    Hook hook{.kind = Kind::trampoline, .target = std::string(alias.name), .type_id = id};
    bool is_plain = !prototype.is_variadic;
    const auto add = [&](const Type& type) {
      const TypeInfo info = type.underlying().info();
      is_plain &= info.kind != TypeKind::record && info.size <= kWord;
      hook.are_pointers.push_back(info.kind == TypeKind::pointer);
    };
    for (const Member& parameter : prototype.parameters) add(parameter.type);
    hook.parameter_count = prototype.parameters.size();
    const bool has_result = prototype.result.underlying().info().kind != TypeKind::none;
    if (has_result) add(prototype.result);
    why_not = "fentry does not give the values that are asked for";
    if (is_plain && needs_only_call(site, hook.parameter_count, kernel_.architecture) &&
        (has_result || site.at_exit.empty()))
      return hook;
  }
  return std::nullopt;
}

bool HookChooser::suits_session(const Site& site) const {
  if (!kernel_.features.has_kprobe_session || !needs_only_call(site, SIZE_MAX - 1, kernel_.architecture)) return false;
  return is_forced_ || !has_few_functions_ || !site.needs_exit || !kernel_.has_return_pool();
}

Hook HookChooser::kernel_hook(const Site& site, const KernelCode& code) const {
  const Kernel& kernel = kernel_.kernel;
  if (!code.awaited_module.empty()) throw EngineCannot("it cannot wait for a module");
  if (code.address == 0) throw EngineCannot("the kernel hides its addresses (kernel.kptr_restrict)");
  if (kernel.files.text(kFtraceEnabled) == "0") throw EngineCannot("kernel.ftrace_enabled is 0");
  const KernelSymbol* symbol = kernel.symbols.find(code.address);
  if (symbol == nullptr) throw EngineCannot(site.name + " is not in the kernel's code");
  if (may_serve_programs(symbol->name)) throw EngineCannot("its programs may themselves call " + site.name);
  if (!is_forced_ && !symbol->module.empty())
    throw EngineCannot(fmt::format("it would keep the module {} from being unloaded", symbol->module));

  const bool is_at_start = symbol->address == code.address;
  std::string why_not = "only " + std::to_string(kMostTrampolines) + " functions attach quickly without multi links";
  if (is_at_start && (has_few_functions_ || (is_forced_ && !suits_session(site)))) {
    if (auto hook = trampoline(site, code, why_not)) return *hook;
  }
  if (is_at_start && suits_session(site)) return {.kind = Kind::session, .place = code.address};
  // A kretprobe that perf makes has room for ten calls, and does not say how many more it has missed.
  if (site.needs_exit || (!has_few_functions_ && !is_forced_))
    throw EngineCannot(fmt::format("it cannot attach to {}: {}", site.name, why_not));
  if (kernel.files.text(kKprobesEnabled) == "0") throw EngineCannot("kprobes are switched off");
  return {.kind = Kind::kprobe, .target = site.name, .place = code.address};
}

Hook HookChooser::tracepoint_hook(const Tracepoint& tracepoint, bool needs_fields) const {
  const bool names_other_task = tracepoint.name == "sched_switch" || tracepoint.name.starts_with("sched_wak");
  if (names_other_task && question_.scope.narrows_tasks())
    throw EngineCannot(tracepoint.name + " belongs to two tasks, and it tests only the one that runs");
  if (tracepoint.is_dynamic) throw EngineCannot(tracepoint.name + " is somebody's probe");
  const bool is_built_in = kernel_.btf.id_of("btf_trace_" + tracepoint.name, Btf::Kind::alias) != 0;
  if (!is_built_in && tracepoint.system != "syscalls" && !is_forced_)
    throw EngineCannot("it would keep the module of " + tracepoint.name + " from being unloaded");
  return {.kind = is_built_in && !needs_fields ? Kind::raw_tracepoint : Kind::tracepoint,
          .target = tracepoint.system + "/" + tracepoint.name,
          .tracepoint = &tracepoint};
}

Hook HookChooser::system_call_hook(const Site& site, const SystemCall& call) const {
  if (!call.number) throw EngineCannot("zond does not know the number of " + site.name);
  if (!site.needs_entry || !needs_only_call(site, 1, kernel_.architecture))
    throw EngineCannot("only a kprobe can give what is asked of " + site.name);
  return {.kind = Kind::system_call, .target = site.name, .place = *call.number};
}

void HookChooser::choose_in_program(const Site& site, ProbedSite& probed) const {
  if (site.needs_exit && site.exit_instructions.empty()) throw EngineCannot("it replaces no return address");
  const auto hook_at = [&](const Place& place, std::vector<FetchArgument> arguments, const CallKey& key) {
    const auto& code = std::get<UserCode>(place);
    Hook hook{.kind = Kind::uprobe, .target = code.path, .place = code.offset, .semaphore = code.semaphore, .key = key};
    hook.arguments = placed(relative_to_place(std::move(arguments), code, kernel_.architecture), kernel_.architecture);
    return hook;
  };
  probed.hook = hook_at(site.place, site.at_entry, site.entry_key);
  for (FetchPlace exit : site.needs_exit ? site.exit_instructions : std::vector<FetchPlace>()) {
    exit.arguments.insert(exit.arguments.begin(), site.at_exit.begin(), site.at_exit.end());
    probed.exit_hooks.push_back(hook_at(exit.place, exit.arguments, site.exit_key));
  }
}

void HookChooser::choose(const Site& site, bool needs_fields, ProbedSite& probed) const {
  if (site.is_user()) return choose_in_program(site, probed);
  Hook hook;
  if (const auto* code = std::get_if<KernelCode>(&site.place)) {
    hook = kernel_hook(site, *code);
    probed.function = code->address;
  } else if (const auto* call = std::get_if<SystemCall>(&site.place)) {
    hook = system_call_hook(site, *call);
  } else if (const auto* tracepoint = std::get_if<const Tracepoint*>(&site.place)) {
    hook = tracepoint_hook(**tracepoint, needs_fields);
  } else {
    throw EngineCannot("watchpoints are tracefs's");
  }
  Hook exit = hook;
  exit.at_return = true;
  exit.arguments = site.at_exit;
  hook.arguments = placed(site.at_entry, kernel_.architecture);
  probed.hook = site.needs_entry ? hook : exit;
  if (site.needs_entry && site.needs_exit) probed.exit_hooks = {exit};
}

}  // namespace zond::bpf
