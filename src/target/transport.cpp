#include "target/transport.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/process.h"
#include "symbols/sysroot.h"
#include "target/agent.h"
#include "target/agent_files.h"
#include "target/remote/remote_reader.h"

namespace zond {
namespace {

// Clear of the low numbers, which the user may have opened for the command.
Fd inheritable_copy(int fd) { return Fd(::fcntl(fd, F_DUPFD, 200)); }

}  // namespace

int end_link(pid_t child) {
  for (const int next_signal : {SIGTERM, SIGKILL}) {
    for (const uint64_t deadline = monotonic_ns() + 500 * kMillisecond; monotonic_ns() < deadline; ::usleep(2'000)) {
      if (int status = 0; ::waitpid(child, &status, WNOHANG) != 0) return status;
    }
    // Without a terminal it leads a group, which holds any proxy command too.
    if (::kill(-child, next_signal) != 0) ::kill(child, next_signal);
  }
  return wait_for_exit(child);
}

std::shared_ptr<FileSource> Transport::files(Agent& agent) const {
  std::shared_ptr<FileSource> files = agent.remote_reader();
  if (!files) files = std::make_shared<LocalFiles>();
  if (!sysroot_.empty()) files->set_sysroot(std::make_shared<Sysroot>(sysroot_));
  return files;
}

AgentProcess LocalTransport::start() {
  const std::string path = agent_path_.empty() ? local_agent_path() : agent_path_;
  const Fd input = inheritable_copy(STDIN_FILENO);
  const Fd output = inheritable_copy(STDOUT_FILENO);
  auto [requests_out, requests_in] = make_pipe();
  auto [replies_out, replies_in] = make_pipe();
  ::fcntl(replies_in.get(), F_SETPIPE_SZ, static_cast<int>(kMebibyte));

  const auto [pid, error] =
      start_process({.path = path,
                     .arguments = {"zond-agent", "--serve", std::to_string(input.get()), std::to_string(output.get())},
                     .input = requests_out.get(),
                     .output = replies_in.get()});
  if (error != 0) throw SystemError("cannot start " + path, error);
  return {pid, std::move(requests_in), std::move(replies_out)};
}

}  // namespace zond
