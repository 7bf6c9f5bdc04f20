#include "symbols/file_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/paths.h"
#include "symbols/sysroot.h"

namespace zond {

Fd FileSource::open_debug_copy(const std::string& build_id, const std::string& path) {
  return sysroot_ ? sysroot_->open(build_id, path) : Fd();
}

std::optional<std::string> LocalFiles::read(const std::string& path) {
  const Fd file = open(path);
  std::string content;
  if (!file || try_read_all(file.get(), content) != 0) return std::nullopt;
  return content;
}

std::optional<std::string> LocalFiles::read_part(const std::string& path, uint64_t offset, uint32_t size) {
  std::string content;
  return try_read_part(path, offset, size, content) == 0 ? std::optional(std::move(content)) : std::nullopt;
}

std::optional<std::string> LocalFiles::read_link(const std::string& path) { return zond::read_link(path); }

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
  return {file.root,
          follow_links(file.root, file.path, [&](const std::string& path) { return files.read_link(path); })};
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace zond
