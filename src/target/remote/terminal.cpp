#include "target/remote/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interruption.h"

namespace zond {
namespace {

Fd open_terminal() { return Fd(::open("/dev/tty", O_RDWR | O_CLOEXEC)); }

std::optional<std::string> read_terminal_line(int terminal) {
  for (std::string line; !is_interrupted();) {
    pollfd watched[] = {{.fd = terminal, .events = POLLIN}, {.fd = interruption_fd(), .events = POLLIN}};
    if (::poll(watched, 2, -1) <= 0 || watched[0].revents == 0) continue;
    char c = 0;
    if (::read(terminal, &c, 1) != 1) break;
    if (c == '\n') return line;
    line += c;
  }
  return std::nullopt;
}

}  // namespace

bool can_ask_user() { return ::tcgetpgrp(open_terminal().get()) == ::getpgrp(); }

std::optional<std::string> ask_for_password(const std::string& prompt) {
  catch_interruptions();  // Ctrl-C must not leave the terminal without its echo.
  const Fd terminal = open_terminal();
  ::flock(terminal.get(), LOCK_EX);  // Several targets ask in turn.
  termios usual{};
  if (is_interrupted()) throw Interrupted();
  if (::tcgetattr(terminal.get(), &usual) != 0) return std::nullopt;
  termios quiet = usual;
  quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(terminal.get(), TCSAFLUSH, &quiet);
  try_write_all(terminal.get(), prompt);
  std::optional<std::string> line = read_terminal_line(terminal.get());
  try_write_all(terminal.get(), "\n");
  ::tcsetattr(terminal.get(), TCSANOW, &usual);
  if (is_interrupted()) throw Interrupted();
  return line;
}

}  // namespace zond
