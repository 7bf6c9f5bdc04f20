#include "target/transport.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "base/error.h"
#include "base/units.h"

namespace zond {
namespace {

std::string agent_beside_program() {
  char path[PATH_MAX];
  const ssize_t length = ::readlink("/proc/self/exe", path, sizeof path);
  if (length < 0) throw SystemError("cannot find zond-agent through /proc/self/exe", errno, "is /proc mounted?");
  const std::string program(path, length);
  return program.substr(0, program.rfind('/')) + "/zond-agent";
}

// Clear of the low numbers, which the user may have opened for the command.
Fd inheritable_copy(int fd) { return Fd(::fcntl(fd, F_DUPFD, 200)); }

}  // namespace

AgentProcess LocalTransport::start() {
  std::string path = agent_path_.empty() ? agent_beside_program() : agent_path_;
  const Fd input = inheritable_copy(STDIN_FILENO);
  const Fd output = inheritable_copy(STDOUT_FILENO);
  auto [requests_out, requests_in] = make_pipe();
  auto [replies_out, replies_in] = make_pipe();
  ::fcntl(replies_in.get(), F_SETPIPE_SZ, static_cast<int>(kMebibyte));

  std::string serve = "--serve";
  std::string input_number = std::to_string(input.get());
  std::string output_number = std::to_string(output.get());
  char* const arguments[] = {path.data(), serve.data(), input_number.data(), output_number.data(), nullptr};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, requests_out.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, replies_in.get(), STDOUT_FILENO);
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, path.c_str(), &actions, nullptr, arguments, environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw SystemError("cannot start " + path, error, "zond-agent belongs in the same folder as zond");
  return {pid, std::move(requests_in), std::move(replies_out)};
}

}  // namespace zond
