#include "share/service.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/interruption.h"
#include "base/strings.h"
#include "share/protocol.h"
#include "share/visit.h"

namespace zond::share {
namespace {

// The socket's mode keeps others out already. This holds even if someone changes it.
bool is_in_group(int connection, const ucred& peer, gid_t group) {
  std::vector<gid_t> groups(65536);
  socklen_t size = groups.size() * sizeof(gid_t);
  if (::getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) size = 0;
  groups.resize(size / sizeof(gid_t));
  return peer.gid == group || includes(groups, group);
}

void turn_away(int connection, const std::string& reason) {
  const std::string bytes = bytes_of(Ended{1, reason});
  ::send(connection, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace

Service::Service(Definition definition) : definition_(std::move(definition)), lock_(try_lock_share(definition_.name)) {
  if (!lock_) throw Error("the share " + definition_.name + " is already being served");
  make_socket_folder();
  const std::string path = socket_path(definition_.name);
  const sockaddr_un address = address_of(path);
  listener_ = Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ::unlink(path.c_str());
  // Nobody can connect before listen(), so the mode is right in time.
  if (::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chown(path.c_str(), 0, definition_.gid) != 0 || ::chmod(path.c_str(), 0660) != 0 ||
      ::listen(listener_.get(), 16) != 0) {
    throw SystemError("cannot listen on " + path, errno);
  }
}

void Service::run() {
  // Signals are caught only after each fork, so that no two processes share the descriptor that they wake.
  sigset_t ending;
  ::sigemptyset(&ending);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&ending, number);
  ::sigprocmask(SIG_BLOCK, &ending, nullptr);
  const Fd signals(::signalfd(-1, &ending, SFD_CLOEXEC));

  std::vector<pid_t> visits;
  for (;;) {
    pollfd watched[] = {{.fd = listener_.get(), .events = POLLIN}, {.fd = signals.get(), .events = POLLIN}};
    ::poll(watched, std::size(watched), visits.empty() ? -1 : 1000);
    if (watched[1].revents != 0) break;
    std::erase_if(visits, [](pid_t visit) { return ::waitpid(visit, nullptr, WNOHANG) != 0; });

    const Fd connection(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    ucred peer{};
    socklen_t size = sizeof peer;
    if (!connection || ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    if (peer.uid != 0 && !is_in_group(connection.get(), peer, definition_.gid)) {
      turn_away(connection.get(), "you are not in the group " + definition_.group);
    } else if (peer.uid != 0 && visits.size() >= kMostMembers) {
      turn_away(connection.get(),
                "this share already has " + count_of(kMostMembers, "capture") + ", which is the most");
    } else if (const pid_t visit = ::fork(); visit > 0) {
      visits.push_back(visit);
    } else if (visit == 0) {
      listener_.close();
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      catch_interruptions();
      ::sigprocmask(SIG_UNBLOCK, &ending, nullptr);
      serve_visit(definition_, connection.get(), peer.uid == 0);
      ::_exit(0);
    }
  }

  ::unlink(socket_path(definition_.name).c_str());
  for (const pid_t visit : visits) ::kill(visit, SIGTERM);
  for (const pid_t visit : visits) ::waitpid(visit, nullptr, 0);
}

void Service::run_in_background() {
  const pid_t child = ::fork();
  if (child < 0) throw SystemError("cannot start the service", errno);
  if (child > 0) return;
  ::setsid();
  const int nothing = ::open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing, stream);
  if (::chdir("/") == 0) run();
  ::_exit(0);
}

}  // namespace zond::share
