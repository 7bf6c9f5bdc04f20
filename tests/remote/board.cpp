#include "remote/board.h"

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "base/file.h"
#include "base/strings.h"

namespace zond {
namespace {

std::string ssh_config() { return std::getenv("BOARD_SSH_CONFIG"); }

std::string ssh_to(const std::string& host) { return "ssh -F " + shell_quote(ssh_config()) + " " + host; }

// What one test leaves is what the next one finds, which saves a login.
std::string board_state;

}  // namespace

Words board_hosts() {
  const char* names = std::getenv("BOARD_HOSTS");
  if (names == nullptr) {
    std::fputs("These tests need a guest to connect to: use scripts/test.\n", stderr);
    std::exit(2);
  }
  const std::vector<std::string_view> hosts = split_words(names);
  return {hosts.begin(), hosts.end()};
}

void Board::SetUp() {
  if (board_state.empty()) {
    ::setenv("XDG_CACHE_HOME", scratch("cache").c_str(), 1);
    upload(built("programs/probed-" + board()), "/opt/probed");
    board_state = tracing_state();
  }
  before_ = board_state;
}

void Board::TearDown() {
  if (IsSkipped()) return;
  if (!cleanups_.empty()) on_target(join(cleanups_, "; "));
  board_state = tracing_state();
  EXPECT_EQ(board_state, before_);
}

std::string Board::board() { return host().starts_with("arm") ? host() : "amd64"; }

std::string Board::getppid_function() {
  return board() == "amd64" ? "__x64_sys_getppid" : board() == "arm64" ? "__arm64_sys_getppid" : "sys_getppid";
}

std::string Board::scratch(const std::string& name) { return std::filesystem::path(ssh_config()).parent_path() / name; }

std::string Board::on_target(const std::string& script) {
  // OpenSSH takes over a second for a login under emulation, so the tests' own commands share one.
  const std::string shared =
      host() != "openssh" ? "" : " -o ControlMaster=auto -o ControlPersist=60 -S " + shell_quote(scratch("control"));
  return std::string(trim(shell(ssh_to(host()) + shared + " -n " + shell_quote(script))));
}

void Board::upload(const std::string& file, const std::string& path) {
  shell(ssh_to(host()) + " 'cat >" + path + " && chmod 755 " + path + "' <" + shell_quote(file));
}

Words Board::on(const std::string& user) { return {"--on", user + "@" + host(), "--ssh-option", "-F " + ssh_config()}; }

Words Board::via(const std::string& program) { return {"--via", ssh_to(host()) + " " + program}; }

Words Board::relayed(size_t bytes_per_second) {
  return {"--via", join(Words{shell_quote(built("relay")), shell_quote(scratch("relay.log")),
                              std::to_string(bytes_per_second), ssh_to(host())},
                        " ")};
}

LinkUse Board::link_use() {
  std::istringstream log(read_file(scratch("relay.log")));
  LinkUse last;
  for (LinkUse use; log >> use.round_trips >> use.from_target >> use.to_target >> use.compressed_pages;) last = use;
  return last;
}

Words Board::zond_words(Words arguments, const Words& target) {
  arguments.insert(std::find(arguments.begin(), arguments.end(), "--"), target.begin(), target.end());
  return Words{built("zond")} + arguments;
}

Outcome Board::zond(const Words& arguments, const Words& target, int status) {
  Outcome outcome = run_program(zond_words(arguments, target));
  EXPECT_EQ(outcome.status, status) << "zond " << join(arguments, " ") << "\n" << outcome;
  return outcome;
}

std::string Board::tracing_state() {
  return on_target(
      "cd /sys/kernel/tracing; grep '' current_tracer tracing_on trace_clock set_event dynamic_events "
      "set_ftrace_filter set_ftrace_pid set_graph_function; "
      "echo instances/* /run/zond/* /tmp/zond-state/*; grep zond /proc/mounts /proc/[0-9]*/comm 2>/dev/null; true");
}

}  // namespace zond
