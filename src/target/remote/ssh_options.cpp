#include "target/remote/ssh_options.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <span>

namespace zond {
namespace {

// A master that runs already is still used. Were the link one itself, other logins would end with the capture.
constexpr const char* kPlainLinkOptions[] = {
    "RemoteCommand=none",      "SessionType=default", "StdinNull=no",  "ForkAfterAuthentication=no",
    "ClearAllForwardings=yes", "ForwardAgent=no",     "ForwardX11=no", "Tunnel=no",
    "PermitLocalCommand=no",   "ControlMaster=no"};

// ssh stops at an option that it does not know, before it comes to -V. It reads no config and makes no connection.
// IgnoreUnknown would not do: it would replace the user's own.
bool ssh_knows(std::span<const char* const> options) {
  std::vector<const char*> arguments = {"ssh"};
  for (const char* option : options) arguments.insert(arguments.end(), {"-o", option});
  arguments.insert(arguments.end(), {"-V", nullptr});
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, "ssh", &files, nullptr, const_cast<char**>(arguments.data()), environ);
  ::posix_spawn_file_actions_destroy(&files);
  int status = -1;
  while (error == 0 && ::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace

const std::vector<std::string>& ssh_options_for_a_plain_link() {
  static const std::vector<std::string> known = [] {
    const bool knows_all = ssh_knows(kPlainLinkOptions);
    std::vector<std::string> words;
    for (const char* option : kPlainLinkOptions) {
      if (knows_all || ssh_knows({&option, 1})) words.insert(words.end(), {"-o", option});
    }
    return words;
  }();
  return known;
}

}  // namespace zond
