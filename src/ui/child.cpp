#include "ui/child.h"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/interruption.h"
#include "base/process.h"
#include "base/units.h"
#include "output/diagnostics.h"

namespace zond {
namespace {

constexpr size_t kMostOutputKept = 64 * kMebibyte;
constexpr size_t kMostDiagnosticsKept = 256;
constexpr uint64_t kLongestStop = 60 * kSecond;

// What is not JSON comes from a library, or from a zond that is out of memory.
Diagnostic diagnostic_in(std::string_view line) {
  const auto json = nlohmann::json::parse(line, nullptr, false);
  if (!json.is_object()) return {std::string(line)};
  return {json.value("message", ""), json.value("hint", ""), json.value("kind", Diagnostic::Kind::note),
          json.value("subject", "")};
}

}  // namespace

Diagnostic Child::Outcome::failure() const {
  return diagnostics.empty() ? Diagnostic{"zond ended without saying why"} : diagnostics.back();
}

// The signal for a parent's death comes when the thread that forked ends, so each child has a thread of its own.
Child::Child(std::string program, std::vector<std::string> arguments)
    : thread_([this, program = std::move(program), arguments = std::move(arguments)] {
        try {
          run(program, arguments);
        } catch (const std::exception& error) {
          const std::lock_guard lock(mutex_);
          outcome_ = {.diagnostics = {{error.what()}}, .has_ended = true, .has_failed = true};
        }
        ended_.notify_all();
      }) {}

Child::~Child() {
  give_up();
  thread_.join();
}

void Child::give_up() {
  stop();
  uint64_t never = 0;
  given_up_ns_.compare_exchange_strong(never, monotonic_ns());
}

void Child::run(const std::string& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "zond");
  std::vector<std::string> environment = {kJsonDiagnosticsVariable + std::string("=1")};
  for (char** variable = environ; *variable != nullptr; ++variable) environment.emplace_back(*variable);
  const Fd no_input = make_pipe().first;  // A bare root has no /dev/null.
  auto [output, output_end] = make_pipe();
  auto [errors, errors_end] = make_pipe();
  // Ctrl-C is for the server, and nobody watches its terminal for a prompt.
  const auto [pid, error] = start_process({.path = program,
                                           .arguments = std::move(arguments),
                                           .environment = environment,
                                           .input = no_input.get(),
                                           .output = output_end.get(),
                                           .errors = errors_end.get(),
                                           .closes_other_files = true,
                                           .has_own_session = true,
                                           .restored_signal = SIGPIPE,
                                           .parent_death_signal = SIGTERM});
  if (pid < 0) throw SystemError("cannot start zond", error);
  output_end.close();
  errors_end.close();
  if (error == 0) return listen(pid, output, errors);
  const std::lock_guard lock(mutex_);
  outcome_ = {.has_ended = true, .has_failed = true};
}

void Child::listen(pid_t pid, Fd& output, Fd& errors) {
  std::string unfinished_line;
  const auto take = [&](const std::string& printed, const std::string& told) {
    const std::lock_guard lock(mutex_);
    outcome_.output.size() < kMostOutputKept ? void(outcome_.output += printed)
                                             : void(outcome_.is_cut |= !printed.empty());
    unfinished_line += told;
    for (size_t end = 0; (end = unfinished_line.find('\n')) != std::string::npos; unfinished_line.erase(0, end + 1)) {
      if (outcome_.diagnostics.size() == kMostDiagnosticsKept) outcome_.diagnostics.pop_back();
      outcome_.diagnostics.push_back(diagnostic_in(unfinished_line.substr(0, end)));
    }
  };

  // What it has started may keep the pipes open, so its own end counts, and then what is still in them.
  int status = 0;
  bool has_exited = false;
  bool was_signalled = false;
  for (;;) {
    pollfd pipes[] = {{.fd = output.get(), .events = POLLIN}, {.fd = errors.get(), .events = POLLIN}};
    const int ready = ::poll(pipes, 2, has_exited ? 0 : output ? 50 : 2);
    if (ready > 0)
      take(pipes[0].revents != 0 ? output.read_some() : "", pipes[1].revents != 0 ? errors.read_some() : "");
    if (has_exited && ready == 0) break;
    has_exited = has_exited || ::waitpid(pid, &status, WNOHANG) != 0;
    if (has_exited || !is_stopping_) continue;
    if (!std::exchange(was_signalled, true)) ::kill(pid, SIGTERM);
    const uint64_t given_up_ns = given_up_ns_;
    if (given_up_ns != 0 && monotonic_ns() - given_up_ns > kLongestStop) ::kill(pid, SIGKILL);
  }
  const std::lock_guard lock(mutex_);
  outcome_.has_ended = true;
  outcome_.has_failed = status != 0;
}

Child::Outcome Child::status() const {
  const std::lock_guard lock(mutex_);
  return {{}, outcome_.diagnostics, outcome_.is_cut, outcome_.has_ended, outcome_.has_failed};
}

Child::Outcome Child::wait(uint64_t longest_ns) {
  const uint64_t start_ns = monotonic_ns();
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, std::chrono::milliseconds(100), [this] { return outcome_.has_ended; })) {
    if (is_interrupted() || monotonic_ns() - start_ns > longest_ns) give_up();
  }
  return outcome_;
}

}  // namespace zond
