#include "target/agent_files.h"

#include "base/embed.h"
#include "base/error.h"
#include "base/file.h"

ZOND_EMBED(x86_agent, ZOND_AGENTS_DIR "/x86-64/zond-agent")
ZOND_EMBED(arm64_agent, ZOND_AGENTS_DIR "/arm64/zond-agent")
ZOND_EMBED(armhf_agent, ZOND_AGENTS_DIR "/armhf/zond-agent")

namespace zond {

// zond is its own agent. A copy would need a place that may be written and run, or a kernel that runs memory files.
std::string local_agent_path() {
  constexpr const char* kOwnFile = "/proc/self/exe";
  if (file_exists(kOwnFile)) return kOwnFile;
  throw Error("capturing needs /proc, which is not mounted", "mount -t proc proc /proc; mount -t sysfs sys /sys");
}

std::string read_agent(const std::string& architecture) {
  if (architecture == "x86-64") return std::string(x86_agent());
  if (architecture == "arm64") return std::string(arm64_agent());
  return architecture == "armhf" ? std::string(armhf_agent()) : "";
}

}  // namespace zond
