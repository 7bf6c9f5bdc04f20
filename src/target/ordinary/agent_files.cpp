#include "target/agent_files.h"

#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

namespace zond {
namespace {

std::string program_folder() {
  const auto program = read_link("/proc/self/exe");
  if (!program) throw Error("cannot find zond-agent through /proc/self/exe", "is /proc mounted?");
  return program->substr(0, program->rfind('/'));
}

}  // namespace

std::string local_agent_path() {
  std::string path = program_folder() + "/zond-agent";
  if (!file_exists(path))
    throw SystemError("cannot start " + path, errno, "zond-agent belongs in the same folder as zond");
  return path;
}

std::string read_agent(const std::string& architecture) {
  const std::string folder = program_folder();
  const std::string name = "zond-agent-" + architecture;
  std::vector<std::string> paths = {folder + "/agents/" + name, folder + "/../lib/zond/" + name};
  if (architecture == ZOND_NATIVE_AGENT) paths.insert(paths.begin(), folder + "/zond-agent");
  for (const std::string& path : paths) {
    if (std::string bytes; try_read_file(path, bytes) == 0) return bytes;
  }
  return {};
}

}  // namespace zond
