#include "target/remote/remote_transport.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/random.h>

#include <csignal>

#include "base/interruption.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "base/units.h"
#include "target/remote/bootstrap_script.h"
#include "target/remote/ssh_options.h"
#include "target/remote/terminal.h"

namespace zond {
namespace {

// Nobody is timed who may be typing a password for ssh. The agent can take long to cross a slow link, unseen.
constexpr uint64_t kLongestStage = 60 * kSecond;
constexpr uint64_t kLongestUpload = 600 * kSecond;

// A login that takes longer may be waiting for the user to act on something that ssh has said.
constexpr uint64_t kQuietLogin = 3 * kSecond;

constexpr size_t kMostTextKept = 64 * kKibibyte;

AgentProcess start_link(const Route& route) {
  // The script follows on stdin. So it needs no quoting, whether the command passes its words on or joins them as
  // ssh does, and whatever the login shell is.
  std::vector<std::string> words = route.command;
  if (route.is_ssh) {
    // After the user's --ssh-option, because ssh takes the first value that it gets, and before "-- HOST".
    const std::vector<std::string>& options = ssh_options_for_a_plain_link();
    words.insert(words.end() - 2, options.begin(), options.end());
  }
  words.insert(words.end(), {"sh", "-c", "sh"});

  auto [requests_out, requests_in] = make_pipe();
  auto [replies_out, replies_in] = make_pipe();
  auto [errors_out, errors_in] = make_pipe();
  // Ctrl-C is for zond, which needs the link to end the capture. But only the terminal's foreground group can prompt.
  const bool may_prompt = can_ask_user();
  const auto [pid, error] = start_process({.arguments = words,
                                           .input = requests_out.get(),
                                           .output = replies_in.get(),
                                           .errors = errors_in.get(),
                                           .has_own_session = !may_prompt,
                                           .ignored_signal = may_prompt ? SIGINT : 0,
                                           .parent_death_signal = SIGTERM});
  if (pid < 0) throw SystemError("cannot start " + words[0], error);
  if (error != 0) {
    throw ConnectionError("connection", "cannot run " + words[0] + ": " + describe_errno(error),
                          route.is_ssh ? "--on needs an ssh client, such as Debian's openssh-client" : "");
  }
  for (const int pipe : {requests_in.get(), replies_out.get(), errors_out.get()}) set_nonblocking(pipe);
  return {pid, std::move(requests_in), std::move(replies_out), std::move(errors_out)};
}

std::string new_mark() {
  uint64_t random = monotonic_ns();
  [[maybe_unused]] const ssize_t got = ::getrandom(&random, sizeof random, 0);
  return fmt::format("zond-{:016x}", random);
}

// zond's side of the bootstrap script.
class Bootstrap {
 public:
  Bootstrap(const Route& route, AgentProcess& link, std::vector<Check>& passed)
      : route_(route), link_(link), passed_(passed), unsent_(bootstrap_script(mark_, images_)) {}

  // Returns when the agent is starting.
  void run() {
    allow(can_ask_user() ? UINT64_MAX / 2 : kLongestStage);
    while (!is_done_) {
      pollfd watched[] = {{.fd = link_.from_agent.get(), .events = POLLIN},
                          {.fd = link_.errors.get(), .events = POLLIN},
                          {.fd = unsent_.empty() ? -1 : link_.to_agent.get(), .events = POLLOUT},
                          {.fd = interruption_fd(), .events = POLLIN}};
      ::poll(watched, 4, 500);
      if (is_interrupted()) throw Interrupted();
      if (watched[2].revents != 0) write_some();
      read_lines(link_.from_agent, output_);
      read_lines(link_.errors, errors_);
      if (is_done_) break;
      if (!link_.from_agent) throw explain_end();
      if (monotonic_ns() > deadline_ns_) fail(route_.name + " has not answered for a minute or more", said());
      if (passed_.empty() && monotonic_ns() > start_ns_ + kQuietLogin && can_ask_user()) show_what_was_said();
    }
  }

 private:
  [[noreturn]] void fail(const std::string& message, const std::string& hint) const {
    throw ConnectionError(stage_, message, hint);
  }

  void allow(uint64_t ns) { deadline_ns_ = monotonic_ns() + ns; }

  void write_some() {
    const ssize_t written = ::write(link_.to_agent.get(), unsent_.data(), unsent_.size());
    if (written > 0) unsent_.erase(0, written);
    if (written < 0 && errno == EPIPE) unsent_.clear();
  }

  void read_lines(Fd& pipe, std::string& pending) {
    pending += pipe.read_some();
    for (size_t end = 0; !is_done_ && (end = pending.find('\n')) != pending.npos; pending.erase(0, end + 1)) {
      std::string_view line = trim(std::string_view(pending).substr(0, end));
      if (take_prefix(line, mark_ + " ")) {
        const std::string_view word = take_until(line, ' ');
        act_on(word, std::string(line));
      } else if (&pending == &errors_ && !line.empty()) {
        if (said_.size() == 8) said_.erase(said_.begin());
        said_.emplace_back(line);
      }
    }
    if (pending.size() > kMostTextKept) pending.erase(0, pending.size() - kMostTextKept);
    if (is_done_ && &pending == &output_) link_.received = pending;
  }

  std::string said() const { return join(said_, "\n") + (said_.empty() ? "" : "\n") + errors_; }

  void show_what_was_said() {
    for (const std::string& line : said_) {
      if (includes(shown_, line)) continue;
      try_write_all(STDERR_FILENO, plain_text(shown_.emplace_back(line)) + "\n");
    }
  }

  const AgentImage& image_for(const std::string& architecture) const {
    for (const AgentImage& image : images_) {
      if (image.architecture == architecture) return image;
    }
    fail(route_.name + " asked for an agent that zond did not offer", "");
  }

  void answer_sudo() {
    if (!can_ask_user()) {
      fail("sudo on " + route_.name + " wants a password, and there is no terminal to ask on",
           "log in as root, or give " + user_ + " NOPASSWD in sudoers");
    }
    const auto password = ask_for_password(fmt::format(
        "{}[sudo] password for {} on {}: ", passwords_asked_++ > 0 ? "Sorry, try again.\n" : "", user_, route_.name));
    if (!password) fail("no password was given for sudo on " + route_.name, "");
    unsent_ += *password + "\n";
  }

  void on_login(const std::string& user) {
    user_ = plain_text(user);
    passed_.push_back({"connection", true, "through " + route_.command.front()});
    passed_.push_back({"login", true, "as " + user_});
    stage_ = "sudo";
    said_.clear();
  }

  void on_root() {
    passed_.push_back({"sudo", true,
                       user_ == "root"        ? "not needed"
                       : passwords_asked_ > 0 ? "with a password"
                                              : "works"});
    stage_ = "agent";
    said_.clear();
  }

  void act_on(std::string_view word, const std::string& detail) {
    if (word == "login") {
      on_login(detail);
    } else if (word == "password") {
      answer_sudo();
    } else if (word == "root") {
      on_root();
    } else if (word == "send") {
      unsent_ += image_for(detail).bytes;
    } else if (word == "installed" || word == "kept" || word == "sent") {
      passed_.push_back({"agent", true, fmt::format("{} {} {}", word, word == "sent" ? "to" : "at", detail)});
      is_done_ = true;
    } else {
      refuse(word, detail);
    }
    allow(word == "send" ? kLongestUpload : kLongestStage);
  }

  [[noreturn]] void refuse(std::string_view word, const std::string& detail) {
    const std::string& name = route_.name;
    const std::string or_install = "put zond-agent into the target's PATH; docs/remote.md says how to build it";
    if (word == "terminal") fail(name + " gives the shell a terminal, which garbles data", "leave out its -t");
    if (word == "no-sudo") fail(user_ + " on " + name + " is not root, and there is no sudo", "log in as root");
    if (word == "unknown") {
      stage_ = "architecture";
      fail(name + " has an architecture that zond has no agent for: " + detail,
           "there are agents for x86-64, arm64 and ARMv7; for others, " + or_install);
    }
    if (word == "no-agent") {
      fail(
          "this build of zond has no agent for " + detail,
          "apt-get install " + image_for(detail).compiler + ", then configure and build zond again;\nor " + or_install);
    }
    if (word == "no-place") {
      fail(name + " has no place where the agent could be written and run",
           said() + "free 2 MB in /run, /dev/shm or /tmp, or " + or_install);
    }
    fail("the agent did not arrive intact on " + name, said() + "the link must pass every byte unchanged");
  }

  ConnectionError explain_end() {
    // The last words may come a moment after stdout has closed.
    for (int tries = 0; tries < 10 && link_.errors; ++tries) {
      pollfd watched{.fd = link_.errors.get(), .events = POLLIN};
      ::poll(&watched, 1, 100);
      read_lines(link_.errors, errors_);
    }
    const std::string text = said();
    const std::string& name = route_.name;
    if (stage_ == std::string_view("sudo"))
      return {stage_, "sudo on " + name + " did not make " + user_ + " root", text};
    if (!passed_.empty()) return {stage_, "the link to " + name + " closed while the agent was being started", text};
    if (!route_.is_ssh) {
      return {stage_, "'" + name + "' ran no shell",
              text + "zond adds `sh -c sh` to it, and it must pass stdin on, as `kubectl exec -i` does"};
    }
    if (contains(text, "Host key verification failed"))
      return {"login", "ssh does not trust the host key of " + name, text + "log in once with ssh to see why"};
    if (contains(text, "Permission denied (") || contains(text, "authentication failures") ||
        contains(text, "No auth methods")) {
      passed_.push_back({"connection", true, "through ssh"});
      return {"login", name + " refused the login", text + "check the user name and your keys, with ssh alone first"};
    }
    if (contains(text, "connect to host") || contains(text, "resolve hostname"))
      return {stage_, "no route to " + name, text + "check the name, the port, and that its ssh server runs"};
    return {stage_, "ssh ran no shell on " + name, text + "try it with ssh alone"};
  }

  const Route& route_;
  AgentProcess& link_;
  std::vector<Check>& passed_;
  const std::string mark_ = new_mark();
  const std::vector<AgentImage> images_ = load_agent_images();
  const uint64_t start_ns_ = monotonic_ns();
  uint64_t deadline_ns_ = 0;
  std::string unsent_;
  std::string output_;  // these two hold a line that has not ended
  std::string errors_;
  std::vector<std::string> said_;  // the last lines on stderr, in this stage
  std::vector<std::string> shown_;
  const char* stage_ = "connection";
  std::string user_;
  int passwords_asked_ = 0;
  bool is_done_ = false;
};

}  // namespace

AgentProcess RemoteTransport::start() {
  ::signal(SIGPIPE, [](int) {});
  stages_passed_.clear();
  AgentProcess link = start_link(route_);
  try {
    Bootstrap(route_, link, stages_passed_).run();
  } catch (...) {
    link.to_agent.close();
    end_link(link.pid);
    throw;
  }
  return link;
}

}  // namespace zond
