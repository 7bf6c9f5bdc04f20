#include "agent/command.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "agent/account.h"
#include "agent/capture/marker_files.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

// The first byte through the gate.
constexpr char kRun = 'r';
constexpr char kRunWithMarkers = 'm';

int check_program(int directory, const std::string& path) {
  struct stat status {};
  if (::fstatat(directory, path.c_str(), &status, 0) != 0) return errno;
  if (!S_ISREG(status.st_mode)) return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
  return ::faccessat(directory, path.c_str(), X_OK, 0) == 0 ? 0 : errno;
}

// Done before anything is set up, so that a misspelt command costs nothing, and the search stays out of the trace.
std::string find_program(int directory, const std::string& name) {
  if (contains(name, "/")) {
    if (const int error = check_program(directory, name)) throw SystemError("cannot run '" + name + "'", error);
    return name;
  }
  const char* variable = ::getenv("PATH");
  const std::string search_path = variable != nullptr ? variable : "/usr/sbin:/usr/bin:/sbin:/bin";
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = std::string(folder.empty() ? "." : folder) + "/" + name;
    if (check_program(directory, path) == 0) return path;
  }
  throw Error("cannot run '" + name + "': it is not in PATH", "PATH is " + search_path + "; sudo may have changed it");
}

bool become(const Account& account) {
  ::setenv("HOME", account.home.c_str(), 1);
  ::setenv("USER", account.name.c_str(), 1);
  ::setenv("LOGNAME", account.name.c_str(), 1);
  return ::setgroups(account.groups.size(), account.groups.data()) == 0 && ::setgid(account.gid) == 0 &&
         ::setuid(account.uid) == 0;
}

void take_surroundings(const CommandSurroundings& surroundings, bool stdout_to_stderr) {
  ::dup2(surroundings.input ? surroundings.input.get() : ::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (surroundings.errors) ::dup2(surroundings.errors.get(), STDERR_FILENO);
  ::dup2(surroundings.output && !stdout_to_stderr ? surroundings.output.get() : STDERR_FILENO, STDOUT_FILENO);
  if (surroundings.process_group != 0) ::setpgid(0, surroundings.process_group);
}

}  // namespace

Command::Command(const wire::Spawn& request, const CommandSurroundings& surroundings) {
  if (request.arguments.empty()) throw Error("the command is empty");
  name_ = request.arguments.front();
  const std::string program = find_program(surroundings.directory.get(), name_);
  const std::optional<Account> account =
      request.user.empty() ? std::nullopt : std::optional(find_account(request.user));
  std::vector<char*> arguments;
  arguments.reserve(request.arguments.size() + 1);
  for (const std::string& argument : request.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  auto [gate_out, gate_in] = make_pipe();
  auto [error_out, error_in] = make_pipe();
  pid_ = ::fork();
  if (pid_ < 0) throw SystemError("cannot start '" + name_ + "'", errno);
  if (pid_ > 0) {
    gate_ = std::move(gate_in);
    exec_error_ = std::move(error_out);
    return;
  }

  gate_in.close();
  take_surroundings(surroundings, request.stdout_to_stderr);
  if (request.has_fixed_addresses) ::personality(ADDR_NO_RANDOMIZE);
  int error = ::fchdir(surroundings.directory.get()) == 0 ? 0 : errno;
  std::string order;
  try_read_all(gate_out.get(), order);
  if (order.empty()) ::_exit(127);  // The capture never started.
  if (order[0] == kRunWithMarkers) redirect_marker_files(order.substr(1), account && account->uid != 0);
  if (error == 0 && account && !become(*account)) error = errno;
  if (error == 0) {
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execvp(program.c_str(), arguments.data());
    error = errno;
  }
  try_write_all(error_in.get(), std::to_string(error));
  ::_exit(127);
}

void Command::release(const std::optional<std::string>& marker_buffer) {
  try_write_all(gate_.get(), marker_buffer ? kRunWithMarkers + *marker_buffer : std::string(1, kRun));
  gate_.close();
  std::string error;
  try_read_all(exec_error_.get(), error);
  if (!error.empty()) throw SystemError("cannot run '" + name_ + "'", parse_number<int>(error).value_or(EIO));
}

bool Command::has_ended() {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_.has_value();
}

bool Command::ends_within(uint64_t ns) {
  const uint64_t deadline = monotonic_ns() + ns;
  while (!has_ended() && monotonic_ns() < deadline) ::usleep(5'000);
  return has_ended();
}

wire::CommandEnded Command::end() {
  using How = wire::CommandEnded::How;
  gate_.close();
  // After Ctrl-C it has had the signal too, and may be printing its last words.
  if (ends_within(200 * kMillisecond)) return {How::by_itself, *status_};
  ::kill(pid_, SIGTERM);
  if (ends_within(2 * kSecond)) return {How::terminated, *status_};
  return {How::still_running};
}

WatchedTask::WatchedTask(pid_t id) : id_(id), pidfd_(static_cast<int>(::syscall(SYS_pidfd_open, id, 0))) {}

// Only a pidfd sees that a zombie has ended, but threads and old kernels have none.
bool WatchedTask::has_ended() const {
  pollfd ended{.fd = pidfd_.get(), .events = POLLIN};
  return pidfd_ ? ::poll(&ended, 1, 0) > 0 : ::kill(id_, 0) != 0;
}

}  // namespace zond::agent
