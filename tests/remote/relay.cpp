// relay LOG BYTES_PER_SECOND COMMAND...: a link to measure, slow down or stop. 0 is for no limit.
// LOG gets a line "ROUND_TRIPS BYTES_FROM_TARGET BYTES_TO_TARGET COMPRESSED_PAGE_MESSAGES" whenever data passes.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/file.h"
#include "base/strings.h"
#include "wire/link_messages.h"

namespace {

using namespace zond;

bool is_heartbeats(std::string_view bytes) {
  std::string beat;
  wire::append_frame(beat, wire::Heartbeat{});
  while (take_prefix(bytes, beat)) continue;
  return bytes.empty();
}

class Meter {
 public:
  explicit Meter(const char* log) : log_(open_file(log, O_WRONLY | O_CREAT | O_TRUNC)) {}

  // A round trip begins whenever zond speaks after the target has.
  void count(bool is_from_target, std::string_view bytes) {
    if (is_heartbeats(bytes)) return;
    if (!is_from_target && has_target_spoken_) ++round_trips_;
    has_target_spoken_ = is_from_target;
    (is_from_target ? from_target_ : to_target_) += bytes.size();
    const char signature[] = {static_cast<char>(wire::LinkType::compressed), static_cast<char>(wire::Type::pages)};
    if (is_from_target && contains(bytes, std::string(1, '\0') + signature[0] + signature[1])) ++compressed_;
    ::dprintf(log_.get(), "%zu %zu %zu %zu\n", round_trips_, from_target_, to_target_, compressed_);
  }

 private:
  Fd log_;
  size_t round_trips_ = 0;
  size_t from_target_ = 0;
  size_t to_target_ = 0;
  size_t compressed_ = 0;
  bool has_target_spoken_ = true;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  Meter meter(argv[1]);
  const size_t rate = std::strtoul(argv[2], nullptr, 10);
  auto [requests_out, requests_in] = make_pipe();
  auto [replies_out, replies_in] = make_pipe();
  if (::fork() == 0) {
    ::dup2(requests_out.get(), STDIN_FILENO);
    ::dup2(replies_in.get(), STDOUT_FILENO);
    ::execvp(argv[3], argv + 3);
    return 127;
  }
  requests_out.close();
  replies_in.close();

  for (char bytes[16384];;) {
    pollfd ends[] = {{.fd = requests_in ? STDIN_FILENO : -1, .events = POLLIN},
                     {.fd = replies_out.get(), .events = POLLIN}};
    ::poll(ends, 2, -1);
    const bool is_from_target = ends[0].revents == 0;
    const ssize_t got = ::read(ends[is_from_target ? 1 : 0].fd, bytes, sizeof bytes);
    if (got <= 0 && is_from_target) return 0;
    if (got <= 0) {
      requests_in.close();
      continue;
    }
    meter.count(is_from_target, std::string_view(bytes, got));
    try_write_all(is_from_target ? STDOUT_FILENO : requests_in.get(), std::string_view(bytes, got));
    if (is_from_target && rate > 0) ::usleep(1'000'000 * got / rate);
  }
}
