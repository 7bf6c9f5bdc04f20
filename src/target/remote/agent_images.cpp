#include "target/remote/agent_images.h"

#include <sha2.h>

#include "target/agent_files.h"

namespace zond {

std::string sha256_of(ByteView bytes) {
  char hex[SHA256_DIGEST_STRING_LENGTH];
  return ::SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), hex);
}

std::vector<AgentImage> load_agent_images() {
  std::vector<AgentImage> images = {{"x86-64", "x86_64", "g++-x86-64-linux-gnu"},
                                    {"arm64", "aarch64|arm64", "g++-aarch64-linux-gnu"},
                                    {"armhf", "armv7*l", "g++-arm-linux-gnueabihf"}};
  for (AgentImage& image : images) {
    image.bytes = read_agent(image.architecture);
    if (!image.bytes.empty()) image.sha256 = sha256_of(image.bytes);
  }
  return images;
}

}  // namespace zond
