#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "agent/server.h"
#include "base/out_of_memory.h"
#include "base/strings.h"

namespace {

zond::Fd inherited(std::string_view number) {
  const int fd = zond::parse_number<int>(number).value_or(-1);
  ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return zond::Fd(fd);
}

// The command gets the user and the PATH of the login, which sudo has replaced.
void serve_remotely(const std::string& login_uid, const std::string& login_path) {
  ::setenv("PATH", login_path.c_str(), 1);
  zond::agent::Link link(STDIN_FILENO, STDOUT_FILENO, zond::agent::Link::Kind::remote);
  auto [output_out, output_in] = zond::make_pipe();
  auto [errors_out, errors_in] = zond::make_pipe();
  link.relay(std::move(output_out), std::move(errors_out));
  // So that the command can open /dev/stdout.
  for (const int pipe : {output_in.get(), errors_in.get()}) ::fchmod(pipe, 0622);
  zond::agent::Server(link, {.output = std::move(output_in),
                             .errors = std::move(errors_in),
                             .directory = zond::Fd(::open(".", O_PATH | O_CLOEXEC)),
                             .user = login_uid == "0" ? "" : login_uid})
      .run();
}

}  // namespace

// zond-agent --serve [STDIN_FD STDOUT_FD]: the descriptors are a local zond's own, for the user's command.
// zond-agent --serve-remotely LOGIN_UID LOGIN_PATH
int main(int argc, char** argv) {
  zond::explain_running_out_of_memory(
      "zond-agent", "the agent ran out of memory on the target: free some there, or raise its `ulimit -v`");
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "--protocol") {
    std::printf("%u\n", zond::wire::kProtocolVersion);
    return 0;
  }
  if (arguments.size() == 3 && arguments[0] == "--serve-remotely") {
    serve_remotely(argv[2], argv[3]);
    return 0;
  }
  if (arguments.empty() || arguments[0] != "--serve") {
    std::fputs("zond-agent is started by zond, and is of no use by itself. See `zond --help`.\n", stderr);
    return 2;
  }

  zond::agent::Link link(STDIN_FILENO, STDOUT_FILENO);
  zond::agent::CommandSurroundings surroundings{.directory = zond::Fd(::open(".", O_PATH | O_CLOEXEC))};
  if (arguments.size() == 3) {
    surroundings.input = inherited(arguments[1]);
    surroundings.output = inherited(arguments[2]);
    // The guardian must outlive a signal to zond's whole group, and go on while Ctrl-Z has stopped that group.
    surroundings.process_group = ::getpgrp();
    ::setpgid(0, 0);
  }
  zond::agent::Server(link, std::move(surroundings)).run();
  return 0;
}
