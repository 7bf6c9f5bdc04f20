#pragma once

#include <string>
#include <vector>

#include "target/remote/agent_images.h"

namespace zond {

// What the target's shell reads on stdin: it becomes root, finds or receives the agent, and runs it.
// It reports in lines of "MARK WORD [DETAIL]", which no banner or profile can imitate:
//   terminal                  the link is not a plain pipe
//   login USER, root          those stages were reached
//   no-sudo, password         `password` is sudo's prompt, on stderr
//   unknown MACHINE, no-agent ARCHITECTURE, no-place, damaged
//   send ARCHITECTURE         it now reads that agent from stdin
//   installed PATH, kept PATH, sent PATH      the agent starts, and all that follows is its own
std::string bootstrap_script(const std::string& mark, const std::vector<AgentImage>& images);

// The script says this on stderr if a signal ends the agent, which then cannot have undone anything.
constexpr const char* kAgentKilledNotice = "zond-agent was killed";

}  // namespace zond
