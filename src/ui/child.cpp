#include "ui/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "base/interruption.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kMostOutputKept = 64 * kMebibyte;
constexpr size_t kMostErrorsKept = 64 * kKibibyte;
constexpr uint64_t kLongestStop = 60 * kSecond;

// Other threads may hold locks, so between fork and exec there are only system calls.
[[noreturn]] void become(const char* program, char** arguments, pid_t parent, int output, int errors) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) ::_exit(1);
  ::setsid();  // Ctrl-C is for the server, and nobody watches its terminal for a prompt.
  ::signal(SIGPIPE, SIG_DFL);
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::execv(program, arguments);
  ::_exit(127);
}

}  // namespace

std::pair<std::string, std::string> Child::Said::last_error() const {
  std::pair<std::string, std::string> error("zond ended without saying why", "");
  for (std::string_view line : split(errors, '\n')) {
    if (take_prefix(line, "zond: ")) {
      error = {std::string(line), ""};
    } else {
      take_prefix(line, "  ");
      error.second += (error.second.empty() ? "" : "\n") + std::string(line);
    }
  }
  return error;
}

// The signal for a parent's death comes when the thread that forked ends, so each child has a thread of its own.
Child::Child(std::string program, std::vector<std::string> arguments)
    : thread_([this, program = std::move(program), arguments = std::move(arguments)] {
        try {
          run(program, arguments);
        } catch (const std::exception& error) {
          const std::lock_guard lock(mutex_);
          said_ = {.errors = std::string("zond: ") + error.what(), .has_ended = true, .has_failed = true};
        }
        ended_.notify_all();
      }) {}

Child::~Child() {
  stop();
  thread_.join();
}

void Child::stop() {
  uint64_t never = 0;
  stopped_ns_.compare_exchange_strong(never, monotonic_ns());
}

void Child::run(const std::string& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "zond");
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  auto [output, output_end] = make_pipe();
  auto [errors, errors_end] = make_pipe();
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) throw SystemError("cannot start zond", errno);
  if (pid == 0) become(program.c_str(), pointers.data(), parent, output_end.get(), errors_end.get());
  output_end.close();
  errors_end.close();
  listen(pid, output, errors);
}

void Child::listen(pid_t pid, const Fd& output, const Fd& errors) {
  pollfd pipes[] = {{.fd = output.get(), .events = POLLIN}, {.fd = errors.get(), .events = POLLIN}};
  const auto take = [&](pollfd& pipe, std::string& kept, size_t most) {
    if (pipe.fd < 0 || pipe.revents == 0) return;
    char bytes[65536];
    const ssize_t count = ::read(pipe.fd, bytes, sizeof bytes);
    if (count == 0) pipe.fd = -1;
    if (count <= 0) return;
    const std::lock_guard lock(mutex_);
    kept.size() < most ? void(kept.append(bytes, count)) : void(said_.is_cut = true);
  };

  // What it has started may keep the pipes open, so its own end counts, and then what is still in them.
  int status = 0;
  bool has_exited = false;
  bool was_signalled = false;
  for (;;) {
    const int ready = ::poll(pipes, 2, has_exited ? 0 : pipes[0].fd < 0 ? 2 : 50);
    if (ready > 0) {
      take(pipes[0], said_.output, kMostOutputKept);
      take(pipes[1], said_.errors, kMostErrorsKept);
    }
    if (has_exited && ready == 0) break;
    has_exited = has_exited || ::waitpid(pid, &status, WNOHANG) != 0;
    const uint64_t stopped_ns = stopped_ns_;
    if (has_exited || stopped_ns == 0) continue;
    if (!std::exchange(was_signalled, true)) ::kill(pid, SIGTERM);
    if (monotonic_ns() - stopped_ns > kLongestStop) ::kill(pid, SIGKILL);
  }
  const std::lock_guard lock(mutex_);
  said_.has_ended = true;
  said_.has_failed = status != 0;
}

Child::Said Child::status() const {
  const std::lock_guard lock(mutex_);
  return {{}, said_.errors, said_.is_cut, said_.has_ended, said_.has_failed};
}

Child::Said Child::wait(uint64_t longest_ns) {
  const uint64_t start_ns = monotonic_ns();
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, std::chrono::milliseconds(100), [this] { return said_.has_ended; })) {
    if (is_interrupted() || monotonic_ns() - start_ns > longest_ns) stop();
  }
  return said_;
}

}  // namespace zond
