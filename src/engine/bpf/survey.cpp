// Learns what a kernel's BPF can do by trying tiny programs. None of them comes to be attached to anything.
#include "engine/survey.h"

#include <cerrno>

#include "engine/bpf/code/assembler.h"
#include "engine/bpf/kernel_facts.h"

namespace zond {
namespace bpf {
namespace {

using Link = wire::BpfLink;

// The places of the steps in the trial.
enum Trial : uint8_t {
  map,
  program,
  typed_task,
  compare_and_swap,
  session_program,
  session_link,
  uprobe_program,
  uprobe_link,
  uprobe_link_to_no_process,
};

Step loading(uint32_t type, uint32_t attach_type, const std::function<void(Assembler&)>& write = {}) {
  Assembler code;
  if (write) write(code);
  code.return_with(0);
  return {.program = wire::BpfProgram{type, attach_type, 0, code.finish()}};
}

std::string explain_refusal(int error) {
  if (error == ENOSYS) return "this kernel was built without CONFIG_BPF_SYSCALL";
  if (error == EPERM || error == EACCES) return "BPF is not permitted here, as by lockdown or a container's limits";
  return "this kernel's BPF is too old, or lacks CONFIG_BPF_EVENTS (" + describe_errno(error) + ")";
}

}  // namespace
}  // namespace bpf

Agent::Ticket begin_bpf_survey(Agent& agent) {
  using namespace bpf;
  const auto read_kernel = [](Assembler& code) {
    code.point_to(r1, {frame, -8});
    code.move(r2, 8);
    code.move(r3, 0);
    code.call(Helper::read_kernel);
  };
  const auto swap = [](Assembler& code) {
    code.move(r0, 0);
    code.store({frame, -8}, r0);
    code.compare_and_swap({frame, -8}, r0);
  };
  return agent.post(wire::BpfTrial{{
      {.map = wire::BpfMap{.value_size = kWord}},
      loading(BPF_PROG_TYPE_RAW_TRACEPOINT, 0, read_kernel),
      loading(BPF_PROG_TYPE_RAW_TRACEPOINT, 0, [](Assembler& code) { code.call(Helper::typed_task); }),
      loading(BPF_PROG_TYPE_RAW_TRACEPOINT, 0, swap),
      loading(BPF_PROG_TYPE_KPROBE, kKprobeSession),
      {.link = Link{.kind = Link::Kind::kprobe_multi}},
      loading(BPF_PROG_TYPE_KPROBE, kUprobeMulti),
      {.link = Link{.kind = Link::Kind::uprobe_multi, .target = "/", .places = {0}}},
      {.link = Link{.kind = Link::Kind::uprobe_multi, .target = "/", .places = {0}, .process = -1}},
  }});
}

BpfFeatures finish_bpf_survey(Agent& agent, Agent::Ticket ticket) {
  using namespace bpf;
  std::map<uint32_t, int> errors;
  for (const wire::StepFailure& failure : agent.reply_to<wire::Applied>(ticket).failures)
    errors[failure.index] = failure.error;
  const int refusal = errors[map] != 0 ? errors[map] : errors[program];
  // A kernel that has the links gets as far as finding fault with the place. The first that had uprobe.multi took a
  // process for one of its threads, and the check for a negative one came with the cure.
  return {.why_unusable = refusal != 0 ? explain_refusal(refusal) : "",
          .has_typed_task = errors[typed_task] == 0,
          .has_compare_and_swap = errors[compare_and_swap] == 0,
          .has_kprobe_session = errors[session_link] == EFAULT,
          .has_uprobe_multi = errors[uprobe_link] == EBADF && errors[uprobe_link_to_no_process] == EINVAL};
}

}  // namespace zond
