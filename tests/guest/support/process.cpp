#include "guest/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

Json the_only(const std::vector<Json>& rows, const std::string& what, const Outcome& outcome) {
  if (rows.size() == 1) return rows.front();
  std::ostringstream message;
  message << "expected one " << what << " row, and there are " << rows.size() << "\n" << outcome;
  throw Error(message.str());
}

}  // namespace

std::vector<Json> Outcome::rows(const std::string& type) const {
  std::vector<Json> found;
  for (const std::string_view line : split(out, '\n')) {
    if (line.starts_with(R"({"type":")") && !line.substr(9).starts_with(type + '"')) continue;
    found.push_back(Json::parse(line));
  }
  return found;
}

std::vector<Json> Outcome::rows(const std::string& type, const std::string& name) const {
  std::vector<Json> found = rows(type);
  std::erase_if(found, [&](const Json& row) { return row.at("name") != name; });
  return found;
}

Json Outcome::only(const std::string& type) const { return the_only(rows(type), type, *this); }

Json Outcome::only(const std::string& type, const std::string& name) const {
  return the_only(rows(type, name), name, *this);
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout:\n"
                << outcome.out.substr(0, 3000) << "\nstderr:\n"
                << outcome.err;
}

void wait_until(const std::string& what, const std::function<bool()>& is_true) {
  static uint64_t last_sign_of_life = monotonic_ns();
  const uint64_t deadline = monotonic_ns() + 240 * kSecond;
  while (!is_true()) {
    if (monotonic_ns() > deadline) throw Error("gave up waiting for " + what);
    // A silent guest is taken for dead, and on a slow host one case can outlast that limit.
    if (monotonic_ns() - last_sign_of_life > 60 * kSecond) {
      std::cout << "Note: still running" << std::endl;
      last_sign_of_life = monotonic_ns();
    }
    ::usleep(20'000);
  }
}

Process::Process(const Words& arguments) : name_(join(arguments, " ")) {
  static int started = 0;
  const std::string folder = std::getenv("GUEST_KERNEL") != nullptr ? "/run" : "/tmp";
  files_ = folder + "/process." + std::to_string(::getpid()) + "." + std::to_string(++started);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, 1, (files_ + ".out").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  ::posix_spawn_file_actions_addopen(&actions, 2, (files_ + ".err").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> words;
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  const int error = ::posix_spawnp(&pid_, words[0], &actions, &attributes, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw SystemError("cannot start " + name_, error);
}

Process::~Process() {
  if (is_running()) {
    ::kill(-pid_, SIGTERM);
    ::kill(-pid_, SIGCONT);
    ::waitpid(pid_, nullptr, 0);
  }
  ::unlink((files_ + ".out").c_str());
  ::unlink((files_ + ".err").c_str());
}

bool Process::is_running() {
  int status = 0;
  if (!status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return !status_;
}

void Process::signal(int number) const { ::kill(pid_, number); }

std::string Process::out() const { return read_file(files_ + ".out"); }

std::string Process::err() const { return read_file(files_ + ".err"); }

void Process::wait_for(const std::string& text) {
  wait_until("'" + text + "' from " + name_, [&] {
    const bool has_ended = !is_running();
    if (contains(err(), text) || contains(out(), text)) return true;
    if (has_ended) throw Error(name_ + " ended without saying '" + text + "':\n" + err());
    return false;
  });
}

Outcome Process::finish() {
  try {
    wait_until("the end of " + name_, [&] { return !is_running(); });
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + "\nstderr so far:\n" + err());
  }
  return {*status_, out(), err()};
}

// To the whole group, as a terminal sends Ctrl-C.
Outcome Process::interrupt() {
  ::kill(-pid_, SIGINT);
  return finish();
}

Outcome run_program(const Words& arguments) { return Process(arguments).finish(); }

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<std::string> names;
  try_list_directory("/proc", names);
  std::vector<pid_t> children;
  for (const std::string& name : names) {
    const auto pid = parse_number<pid_t>(name);
    std::string status;
    if (pid && try_read_file("/proc/" + name + "/status", status) == 0 &&
        parse_number<pid_t>(value_after(status, "PPid:")) == parent)
      children.push_back(*pid);
  }
  return children;
}

std::string shell(const std::string& script) {
  const Outcome outcome = run_program({"bash", "-ec", script});
  if (outcome.status != 0) throw Error("this failed: " + script + "\n" + outcome.err);
  return outcome.out;
}

}  // namespace zond
