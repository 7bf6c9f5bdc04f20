#pragma once

#include <string>
#include <vector>

namespace zond {

// Arguments that switch off what a user's ssh config means for their own logins: fixed commands, forwardings, and
// sessions without input or in the background. Only those that the installed ssh knows.
const std::vector<std::string>& ssh_options_for_a_plain_link();

}  // namespace zond
