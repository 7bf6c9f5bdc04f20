#include "target/remote/agent_images.h"

#include <sha2.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

namespace zond {

std::string program_folder() {
  const auto program = read_link("/proc/self/exe");
  if (!program) throw Error("cannot find zond-agent through /proc/self/exe", "is /proc mounted?");
  return program->substr(0, program->rfind('/'));
}

std::string sha256_of(ByteView bytes) {
  char hex[SHA256_DIGEST_STRING_LENGTH];
  return ::SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), hex);
}

std::vector<AgentImage> load_agent_images() {
  std::vector<AgentImage> images = {{"x86-64", "x86_64", "g++-x86-64-linux-gnu"},
                                    {"arm64", "aarch64|arm64", "g++-aarch64-linux-gnu"},
                                    {"armhf", "armv7*l", "g++-arm-linux-gnueabihf"}};
  const std::string folder = program_folder();
  for (AgentImage& image : images) {
    const std::string name = "zond-agent-" + image.architecture;
    std::vector<std::string> paths = {folder + "/agents/" + name, folder + "/../lib/zond/" + name};
    if (image.architecture == ZOND_NATIVE_AGENT) paths.insert(paths.begin(), folder + "/zond-agent");
    for (const std::string& path : paths) {
      if (try_read_file(path, image.bytes) != 0) continue;
      image.sha256 = sha256_of(image.bytes);
      break;
    }
  }
  return images;
}

}  // namespace zond
