#include "target/remote/ssh_options.h"

#include <span>

#include "base/process.h"

namespace zond {
namespace {

// A master that runs already is still used. Were the link one itself, other logins would end with the capture.
constexpr const char* kPlainLinkOptions[] = {
    "RemoteCommand=none",      "SessionType=default", "StdinNull=no",  "ForkAfterAuthentication=no",
    "ClearAllForwardings=yes", "ForwardAgent=no",     "ForwardX11=no", "Tunnel=no",
    "PermitLocalCommand=no",   "ControlMaster=no"};

// ssh stops at an option that it does not know, before it comes to -V. It reads no config and makes no connection.
// IgnoreUnknown would not do: it would replace the user's own.
bool ssh_knows(std::span<const char* const> options) {
  constexpr int kNull = ProcessOptions::kDevNull;
  ProcessOptions ssh{.arguments = {"ssh"}, .input = kNull, .output = kNull, .errors = kNull};
  for (const char* option : options) ssh.arguments.insert(ssh.arguments.end(), {"-o", option});
  ssh.arguments.emplace_back("-V");
  const auto [pid, error] = start_process(ssh);
  return error == 0 && wait_for_exit(pid) == 0;
}

}  // namespace

const std::vector<std::string>& ssh_options_for_a_plain_link() {
  static const std::vector<std::string> known = [] {
    const bool knows_all = ssh_knows(kPlainLinkOptions);
    std::vector<std::string> words;
    for (const char* option : kPlainLinkOptions) {
      if (knows_all || ssh_knows({&option, 1})) words.insert(words.end(), {"-o", option});
    }
    return words;
  }();
  return known;
}

}  // namespace zond
