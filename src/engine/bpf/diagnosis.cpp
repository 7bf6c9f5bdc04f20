#include "engine/bpf/diagnosis.h"

#include "engine/bpf/code/assembler.h"
#include "engine/bpf/kernel_facts.h"
#include "engine/engine.h"
#include "engine/survey.h"
#include "engine/tracefs/state.h"

namespace zond::bpf {
namespace {

// It attaches a program that does nothing to a function that nothing calls.
bool has_trampolines(Agent& agent, const KernelFacts& facts) {
  const TraceableFunction* quiet = quiet_function(facts.kernel);
  if (quiet == nullptr) return false;
  Assembler code;
  code.return_with(0);
  const wire::BpfProgram program{BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT,
                                 facts.btf.id_of(quiet->name, Btf::Kind::function), code.finish()};
  return agent.call<wire::Applied>(wire::BpfTrial{{{.program = program}, {.link = wire::BpfLink()}}}).failures.empty();
}

}  // namespace

void add_checks(Agent& agent, Kernel& kernel, std::vector<Check>& checks) {
  kernel.bpf = finish_bpf_survey(agent, begin_bpf_survey(agent));
  try {
    const KernelFacts facts(kernel);
    checks.insert(
        checks.end(),
        {{"BPF", true, "adds up and filters in the kernel"},
         built_in("BPF fentry", has_trampolines(agent, facts), "the cheapest way to time a kernel function",
                  "CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS", "kernel functions are timed another way"),
         built_in("BPF kprobe.session", kernel.bpf.has_kprobe_session, "many functions at once, and why from one call",
                  "CONFIG_FPROBE and Linux 6.10", "many functions go to tracefs"),
         built_in("BPF uprobe.multi", kernel.bpf.has_uprobe_multi, "many functions of a program at once", "Linux 6.10",
                  "many functions of a program go to tracefs")});
  } catch (const EngineCannot& obstacle) {
    checks.push_back({"BPF", false, obstacle.reason(), "zond uses tracefs, where a hit costs more"});
  }
}

}  // namespace zond::bpf
