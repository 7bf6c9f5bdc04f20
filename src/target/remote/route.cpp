#include <wordexp.h>

#include <algorithm>

#include "base/strings.h"
#include "target/remote/remote_transport.h"

namespace zond {
namespace {

// ssh puts both names into the shell commands of ProxyCommand and Match exec, so `--` alone would not be enough.
bool is_safe_in_destination(char c) {
  return is_identifier_char(c) || contains(".-@:%+=/[]", {&c, 1}) || static_cast<unsigned char>(c) >= 0x80;
}

void check_destination(const std::string& destination) {
  const std::string_view host = std::string_view(destination).substr(destination.rfind('@') + 1);
  if (host.empty() || host.starts_with('-') || destination.starts_with('-') || destination.starts_with('@') ||
      !std::ranges::all_of(destination, is_safe_in_destination)) {
    throw UsageError("expected [USER@]HOST, not '" + destination + "'",
                     "options for ssh go in --ssh-option, and a whole command in --via");
  }
}

// "HOST:2222" and "[::1]:2222" have a port; "::1" has none.
std::string take_port(std::string& destination) {
  const size_t start = destination.rfind('@') + 1;
  const size_t colon = destination.rfind(':');
  const bool has_port = colon != destination.npos && colon > start && !contains(destination, "://") &&
                        (destination.find(':', start) == colon || destination[colon - 1] == ']');
  std::string port = has_port ? destination.substr(colon + 1) : "";
  if (has_port && parse_number<uint16_t>(port).value_or(0) == 0)
    throw UsageError("expected a port from 1 to 65535 after the colon in '" + destination + "'");
  if (has_port) destination.resize(colon);
  if (!contains(destination, "://")) std::erase_if(destination, [](char c) { return c == '[' || c == ']'; });
  return port;
}

// "Port=2222", or one of ssh's own flags: "-4", "-p2222", "-i my key".
void add_ssh_option(const std::string& option, std::vector<std::string>& command) {
  if (option.empty() || option == "-" || option.starts_with("--"))
    throw UsageError("--ssh-option: expected such as Port=2222 or '-i KEY', not '" + option + "'");
  if (!option.starts_with('-')) {
    command.insert(command.end(), {"-o", option});
  } else if (option.size() > 3 && option[2] == ' ') {
    command.insert(command.end(), {option.substr(0, 2), option.substr(3)});
  } else {
    command.push_back(option);
  }
}

}  // namespace

Route Route::over_ssh(const std::string& host, const std::vector<std::string>& ssh_options) {
  check_destination(host);
  std::string destination = host;
  Route route{.name = host, .command = {"ssh"}, .is_ssh = true};
  if (const std::string port = take_port(destination); !port.empty()) route.command = {"ssh", "-p", port};
  check_destination(destination);
  for (const std::string& option : ssh_options) add_ssh_option(option, route.command);
  route.command.insert(route.command.end(), {"-T", "--", destination});
  return route;
}

Route Route::via(const std::string& command) {
  wordexp_t words{};
  if (::wordexp(command.c_str(), &words, WRDE_NOCMD) != 0) {
    throw UsageError("expected one command with its arguments, not '" + command + "'",
                     "quotes must match; a pipe, a redirection or $(...) belongs in a script that ends in \"$@\"");
  }
  Route route{.name = command, .command = {words.we_wordv, words.we_wordv + words.we_wordc}};
  ::wordfree(&words);
  if (route.command.empty()) throw UsageError("expected a command, such as 'kubectl exec -i POD --'");
  return route;
}

}  // namespace zond
