#include "output/output.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/interruption.h"

namespace zond {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Output::Output(int fd, Format format)
    : fd_(fd),
      format_(format),
      is_terminal_(::isatty(fd) == 1 && environment("TERM") != "dumb"),
      takes_color_(is_terminal_ && environment("NO_COLOR").empty()) {}

size_t Output::terminal_rows() const {
  winsize size{};
  return ::ioctl(fd_, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

void Output::put_heading(TextBuffer& out, std::string_view heading) const {
  if (takes_color_) out.put("\033[1m");
  out.put(heading);
  if (takes_color_) out.put("\033[0m");
  out.put('\n');
}

void Output::flush() {
  if (fd_ < 0) return;
  const std::string_view pending = text_.view();
  text_.clear();
  write(pending);
}

void Output::write(std::string_view bytes) {
  if (fd_ < 0) return text_.put(bytes);
  if (text_.size() > 0) flush();
  const int error = has_lost_reader_ ? 0 : write_unless_stalled(fd_, bytes);
  if (error == 0) return;
  has_lost_reader_ = true;
  // EIO is a terminal that has hung up.
  if (error != EPIPE && !(error == EIO && is_terminal_)) throw SystemError("cannot write the results", error);
  interrupt();
}

void Output::check_reader() {
  pollfd state{.fd = fd_};
  if (::poll(&state, 1, 0) <= 0 || (state.revents & POLLERR) == 0) return;
  has_lost_reader_ = true;
  interrupt();
}

}  // namespace zond
