#include "target/survey.h"

#include <cerrno>

#include "plan/step_failure.h"

namespace zond {

void require_tracing(const Agent& agent, const std::string& command_line) {
  const wire::Welcome& welcome = agent.welcome();
  if (welcome.uid != 0) throw Error("the kernel's tracing is for root only", "run it as:  sudo " + command_line);
  if (welcome.tracefs_error == ENODEV) {
    throw Error("this kernel has no tracing support: it has no tracefs", "it needs CONFIG_FTRACE and CONFIG_TRACING");
  }
  if (welcome.tracefs_error != 0) {
    throw SystemError("tracefs is not mounted, and cannot be", welcome.tracefs_error,
                      "a container needs --privileged, or the host's /sys/kernel/tracing mounted into it");
  }
}

void attach_sources(std::shared_ptr<FileSource> files, Agent& agent, Kernel& kernel, std::vector<Tid> processes,
                    std::vector<std::string> kernel_debug_files) {
  kernel.sources = std::make_shared<Sources>(Sources::Settings{
      .machine = agent.welcome().machine,
      .release = agent.welcome().release,
      .files = std::move(files),
      .ask_agent = [&agent](std::vector<wire::FileQuery> queries) { return agent.read(std::move(queries)); },
      .processes = std::move(processes),
      .kernel_debug_files = std::move(kernel_debug_files)});
}

std::vector<Tid> traced_ids_of(Agent& agent, std::vector<Tid> tasks, bool are_from_proc) {
  if (!agent.welcome().is_in_pid_namespace || tasks.empty()) return tasks;
  std::vector<Tid> ids = agent.call<wire::TaskIds>(wire::TaskIds{tasks, are_from_proc}).ids;
  if (ids.size() != tasks.size()) throw Error("zond-agent answered with the wrong number of task ids");
  return ids;
}

wire::Locked survey_state(Agent& agent, Kernel& kernel, bool sweep) {
  const Agent::Ticket lock = agent.post(wire::Lock{sweep});
  kernel.machine = agent.welcome().machine;
  kernel.release = agent.welcome().release;
  kernel.files = agent.read(Kernel::state_queries());
  auto locked = agent.reply_to<wire::Locked>(lock);
  kernel.other_captures = locked.others;
  if (const int error = kernel.files.error("available_tracers")) {
    throw SystemError("cannot read tracefs, even as root", error,
                      error == EPERM || error == ENOENT
                          ? kLockdownHint
                          : "a security module, or a kernel without CONFIG_TRACING, can cause this");
  }
  return locked;
}

}  // namespace zond
