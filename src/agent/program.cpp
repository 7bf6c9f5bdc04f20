#include "agent/program.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "agent/server.h"
#include "base/out_of_memory.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

Fd inherited(std::string_view number) {
  const int fd = parse_number<int>(number).value_or(-1);
  ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return Fd(fd);
}

// The command gets the user and the PATH of the login, which sudo has replaced.
void serve_remotely(const std::string& login_uid, const std::string& login_path) {
  ::setenv("PATH", login_path.c_str(), 1);
  Link link(STDIN_FILENO, STDOUT_FILENO, Link::Kind::remote);
  auto [output_out, output_in] = make_pipe();
  auto [errors_out, errors_in] = make_pipe();
  link.relay(std::move(output_out), std::move(errors_out));
  // So that the command can open /dev/stdout.
  for (const int pipe : {output_in.get(), errors_in.get()}) ::fchmod(pipe, 0622);
  Server(link, {.output = std::move(output_in),
                .errors = std::move(errors_in),
                .directory = Fd(::open(".", O_PATH | O_CLOEXEC)),
                .user = login_uid == "0" ? "" : login_uid})
      .run();
}

}  // namespace

// zond-agent --serve [STDIN_FD STDOUT_FD]: the descriptors are a local zond's own, for the user's command.
// zond-agent --serve-remotely LOGIN_UID LOGIN_PATH
int run_program(int argc, char** argv) {
  ::prctl(PR_SET_NAME, kProgramName);  // Analyses know it by this name, whatever its file is called.
  explain_running_out_of_memory("zond-agent",
                                "the agent ran out of memory on the target: free some there, or raise its `ulimit -v`");
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "--protocol") {
    std::printf("%u\n", wire::kProtocolVersion);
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

  Link link(STDIN_FILENO, STDOUT_FILENO);
  CommandSurroundings surroundings{.directory = Fd(::open(".", O_PATH | O_CLOEXEC))};
  if (arguments.size() == 3) {
    surroundings.input = inherited(arguments[1]);
    surroundings.output = inherited(arguments[2]);
    // The guardian must outlive a signal to zond's whole group, and go on while Ctrl-Z has stopped that group.
    surroundings.process_group = ::getpgrp();
    ::setpgid(0, 0);
  }
  Server(link, std::move(surroundings)).run();
  return 0;
}

}  // namespace zond::agent
