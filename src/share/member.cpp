#include "share/member.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/interruption.h"
#include "share/definition.h"
#include "share/protocol.h"

namespace zond::share {
namespace {

Fd connect_to_share(const std::string& name) {
  const sockaddr_un address = address_of(socket_path(name));
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return socket;
  if (errno == EACCES) {
    throw Error("you are not in the group that " + name + " is shared with",
                "`ls -l " + socket_path(name) + "` names it; a new membership counts from the next login");
  }
  if (errno == ENOENT)
    throw Error("no share named " + name + " is running",
                "root makes one with `zond share NAME --group GROUP PROBE...`");
  throw SystemError("the service of the share " + name + " does not answer", errno,
                    "root starts it with `zond share --serve " + name + "`");
}

int status_of(const Ended& ended) {
  if (ended.error.empty()) return ended.status;
  if (ended.status == 2) throw UsageError(ended.error, ended.hint);
  throw Error(ended.error, ended.hint);
}

}  // namespace

int run_shared(const std::string& name, const std::vector<std::string>& arguments) {
  const Fd socket = connect_to_share(name);
  catch_interruptions();
  try_write_all(socket.get(), bytes_of(Ask{arguments}));
  wire::FrameReader reader;
  for (bool has_stopped = false;;) {
    while (const auto frame = reader.next()) {
      if (frame->is<Ended>()) return status_of(frame->as<Ended>());
      const auto printed = frame->as<Printed>();
      const int error = write_unless_stalled(printed.is_stderr ? STDERR_FILENO : STDOUT_FILENO, printed.bytes);
      if (error == EPIPE) return 0;
      if (error != 0) throw SystemError("cannot write the results", error);
    }
    if (is_interrupted() && !std::exchange(has_stopped, true)) ::shutdown(socket.get(), SHUT_WR);
    pollfd watched[] = {{.fd = socket.get(), .events = POLLIN},
                        {.fd = has_stopped ? -1 : interruption_fd(), .events = POLLIN},
                        {.fd = STDOUT_FILENO}};
    ::poll(watched, std::size(watched), -1);
    if (watched[2].revents != 0) return 0;
    if (watched[0].revents != 0 && !reader.feed_from(socket.get()))
      throw Error("the service of the share " + name + " has ended");
  }
}

void stop_service(const std::string& name) {
  if (try_lock_share(name)) return;
  try {
    try_write_all(connect_to_share(name).get(), bytes_of(Ask{}));
  } catch (const Error&) {
    // The service has gone, and one of its captures is still ending.
  }
  const uint64_t deadline = monotonic_ns() + 120 * kSecond;
  while (!try_lock_share(name)) {
    if (monotonic_ns() > deadline) throw Error("the service of the share " + name + " has not ended after two minutes");
    ::usleep(50'000);
  }
}

}  // namespace zond::share
