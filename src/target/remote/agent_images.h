#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace zond {

// A static zond-agent that can be sent to a target.
struct AgentImage {
  std::string architecture;
  std::string machines;  // a shell pattern for what `uname -m` says there
  std::string compiler;  // the Debian package that builds it
  std::string bytes;     // this and the hash are empty if the build has no such agent
  std::string sha256;
};

// One for each architecture that zond knows.
std::vector<AgentImage> load_agent_images();

// In hexadecimal.
std::string sha256_of(ByteView bytes);

}  // namespace zond
