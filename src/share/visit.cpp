#include "share/visit.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/interruption.h"
#include "base/process.h"
#include "share/approval.h"
#include "share/protocol.h"

namespace zond::share {
namespace {

Ask receive_ask(int connection) {
  const uint64_t deadline = monotonic_ns() + 10 * kSecond;
  wire::FrameReader reader;
  char chunk[1024];
  for (size_t received = 0; received <= kLongestAsk && monotonic_ns() < deadline;) {
    pollfd readable{.fd = connection, .events = POLLIN};
    if (::poll(&readable, 1, 1000) <= 0) continue;
    const ssize_t got = ::read(connection, chunk, sizeof chunk);
    if (got <= 0) break;
    received += got;
    reader.feed({chunk, static_cast<size_t>(got)});
    if (const auto frame = reader.next()) return frame->as<Ask>();
  }
  throw Error("the request was too long, or did not come in time");
}

// By its path and not by /proc/self/exe, so that it has its own name, and finds its agent.
std::string own_program() {
  char path[PATH_MAX];
  const ssize_t length = ::readlink("/proc/self/exe", path, sizeof path);
  const std::string program(path, std::max<ssize_t>(length, 0));
  return program.substr(0, program.rfind(" (deleted)"));
}

// Nothing of the member's reaches it but the arguments: no environment, no folder, no descriptor.
pid_t start_zond(const Definition& definition, std::vector<std::string> arguments, int output, int errors) {
  arguments.insert(arguments.begin(), own_program());
  const auto [pid, error] =
      start_process({.path = arguments.front(),
                     .arguments = arguments,
                     .environment = std::vector<std::string>{"PATH=" + definition.search_path, "HOME=/root"},
                     .directory = definition.directory,
                     .input = ProcessOptions::kDevNull,
                     .output = output,
                     .errors = errors});
  if (error != 0) throw SystemError("the service cannot start zond in " + definition.directory, error);
  return pid;
}

int run_approved(const Definition& definition, const std::vector<std::string>& arguments, int connection) {
  auto [output, output_in] = make_pipe();
  auto [errors, errors_in] = make_pipe();
  const pid_t zond = start_zond(definition, arguments, output_in.get(), errors_in.get());
  output_in.close();
  errors_in.close();

  bool is_stopping = false;
  bool is_member_gone = false;
  while (output || errors) {
    pollfd watched[] = {{.fd = output.get(), .events = POLLIN},
                        {.fd = errors.get(), .events = POLLIN},
                        {.fd = is_stopping ? -1 : connection, .events = POLLIN},
                        {.fd = is_stopping ? -1 : interruption_fd(), .events = POLLIN}};
    ::poll(watched, std::size(watched), -1);
    for (const bool is_stderr : {false, true}) {
      const std::string bytes =
          watched[is_stderr ? 1 : 0].revents != 0 ? (is_stderr ? errors : output).read_some() : "";
      if (!bytes.empty() && !is_member_gone)
        is_member_gone = write_unless_stalled(connection, bytes_of(Printed{is_stderr, bytes})) != 0;
    }
    const bool should_stop = is_member_gone || watched[2].revents != 0 || is_interrupted();
    if (should_stop && !std::exchange(is_stopping, true)) ::kill(zond, SIGINT);
  }
  const int status = wait_for_exit(zond);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace

void serve_visit(const Definition& definition, int connection, bool is_root) {
  Ended ended;
  try {
    const Ask ask = receive_ask(connection);
    if (ask.arguments.empty() && is_root) return void(::kill(::getppid(), SIGTERM));
    ended.status = run_approved(definition, approved_arguments(definition, ask.arguments), connection);
  } catch (const UsageError& error) {
    ended = {2, error.what(), error.hint()};
  } catch (const Error& error) {
    ended = {1, error.what(), error.hint()};
  }
  interrupt();  // A member who does not read must not keep this process.
  write_unless_stalled(connection, bytes_of(ended));
}

}  // namespace zond::share
