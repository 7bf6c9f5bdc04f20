#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "agent/server.h"
#include "base/strings.h"

namespace {

zond::Fd inherited(std::string_view number) {
  const int fd = zond::parse_number<int>(number).value_or(-1);
  ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return zond::Fd(fd);
}

}  // namespace

// zond-agent --serve [STDIN_FD STDOUT_FD]: the descriptors are a local zond's own, for the user's command.
int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "--protocol") {
    std::printf("%u\n", zond::wire::kProtocolVersion);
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
