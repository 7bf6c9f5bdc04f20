#include "symbols/file_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "base/strings.h"

namespace zond {

std::optional<std::string> LocalFiles::read(const std::string& path) {
  const Fd file = open(path);
  std::string content;
  if (!file || try_read_all(file.get(), content) != 0) return std::nullopt;
  return content;
}

std::optional<std::string> LocalFiles::read_link(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t length = ::readlink(path.c_str(), target, sizeof target);
  if (length <= 0) return std::nullopt;
  return std::string(target, length);
}

std::vector<std::string> LocalFiles::list(const std::string& directory) {
  std::vector<std::string> names;
  try_list_directory(directory, names);
  return names;
}

Fd LocalFiles::open(const std::string& path) {
  // Merely opening a device or a FIFO can block, or have an effect.
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

std::string LocalFiles::environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

RootedPath resolve_links(FileSource& files, const RootedPath& file) {
  constexpr int kMostLinks = 40;
  std::string done;
  std::string pending = file.path;
  for (int links = 0; !pending.empty();) {
    std::string_view rest = pending;
    const std::string part(take_until(rest, '/'));
    pending = std::string(rest);
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      done.resize(done.empty() ? 0 : done.rfind('/'));
      continue;
    }
    // The links under /proc lead into other roots, and only the kernel can follow them.
    const bool is_magic = done.starts_with("/proc/");
    const auto target = links < kMostLinks && !is_magic ? files.read_link(file.root + done + "/" + part) : std::nullopt;
    if (!target) {
      done += "/" + part;
      continue;
    }
    ++links;
    if (target->starts_with('/')) done.clear();
    pending = *target + "/" + pending;
  }
  return {file.root, done};
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace zond
