#include "base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/file.h"

namespace zond {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

bool redirect(int from, int to) {
  if (from == ProcessOptions::kInherited) return true;
  if (from == ProcessOptions::kDevNull) from = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  return (from == to ? ::fcntl(to, F_SETFD, 0) : ::dup2(from, to)) >= 0;
}

void set_signals(const ProcessOptions& options, const sigset_t& mask) {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction old {};
    ::sigaction(number, nullptr, &old);
    const bool has_handler = old.sa_handler != SIG_IGN && old.sa_handler != SIG_DFL;
    if (has_handler || number == options.restored_signal) ::signal(number, SIG_DFL);
  }
  if (options.ignored_signal != 0) ::signal(options.ignored_signal, SIG_IGN);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
}

// Until the exec, the child runs in its parent's memory. So it makes only system calls, and no handler may run in it.
[[noreturn]] void become(const ProcessOptions& options, char* const* arguments, char* const* environment, pid_t parent,
                         const sigset_t& mask, int failure) {
  if (options.parent_death_signal != 0) {
    ::prctl(PR_SET_PDEATHSIG, options.parent_death_signal);
    if (::getppid() != parent) ::_exit(1);
  }
  if (options.has_own_session) ::setsid();
  if (redirect(options.input, STDIN_FILENO) && redirect(options.output, STDOUT_FILENO) &&
      redirect(options.errors, STDERR_FILENO) &&
      (options.directory.empty() || ::chdir(options.directory.c_str()) == 0)) {
    if (options.closes_other_files) {
      if (failure != STDERR_FILENO + 1) failure = ::dup3(failure, STDERR_FILENO + 1, O_CLOEXEC);
      ::closefrom(STDERR_FILENO + 2);
    }
    set_signals(options, mask);
    options.path.empty() ? ::execvpe(arguments[0], arguments, environment)
                         : ::execve(options.path.c_str(), arguments, environment);
  }
  const int error = errno;
  [[maybe_unused]] const ssize_t written = ::write(failure, &error, sizeof error);
  ::_exit(127);
}

}  // namespace

StartedProcess start_process(const ProcessOptions& options) {
  const std::vector<char*> arguments = pointers_to(options.arguments);
  const std::vector<char*> variables = options.environment ? pointers_to(*options.environment) : std::vector<char*>();
  auto [failure, failure_end] = make_pipe();
  sigset_t all;
  sigset_t mask;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &mask);
  const pid_t parent = ::getpid();
  // posix_spawn cannot set a parent-death signal, and fork would copy the page tables of a large index.
  const pid_t pid = ::vfork();
  if (pid == 0)
    become(options, arguments.data(), variables.empty() ? environ : variables.data(), parent, mask, failure_end.get());
  int error = pid < 0 ? errno : 0;
  failure_end.close();
  if (::read(failure.get(), &error, sizeof error) > 0) wait_for_exit(pid);
  ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return {pid, error};
}

int wait_for_exit(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace zond
