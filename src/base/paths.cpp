#include "base/paths.h"

#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "base/strings.h"

namespace zond {

std::optional<std::string> read_link(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t length = ::readlink(path.c_str(), target, sizeof target);
  if (length <= 0) return std::nullopt;
  return std::string(target, length);
}

std::string follow_links(const std::string& root, std::string path,
                         const std::function<std::optional<std::string>(const std::string&)>& link_at) {
  constexpr int kMostLinks = 40;
  std::string done;
  for (int links = 0; !path.empty();) {
    std::string_view rest = path;
    const std::string part(take_until(rest, '/'));
    path = std::string(rest);
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      done.resize(done.empty() ? 0 : done.rfind('/'));
      continue;
    }
    // The links under /proc lead into other roots, and only the kernel can follow them.
    const bool is_magic = done.starts_with("/proc/");
    const auto target = links < kMostLinks && !is_magic ? link_at(root + done + "/" + part) : std::nullopt;
    if (!target) {
      done += "/" + part;
      continue;
    }
    ++links;
    if (target->starts_with('/')) done.clear();
    path = *target + "/" + path;
  }
  return done;
}

std::string temporary_folder(const char* preferred) {
  if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* folder : {preferred, "/tmp", "."}) {
    if (::access(folder, W_OK) == 0) return folder;
  }
  return preferred;
}

}  // namespace zond
