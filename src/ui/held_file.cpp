#include "ui/held_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/strings.h"

namespace zond {

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

HeldFile::HeldFile(const std::string& path, std::string name)
    : name_(std::move(name)),
      fd_(open_file(path, O_RDONLY)),
      path_(fmt::format("/proc/{}/fd/{}", ::getpid(), fd_.get())),
      stamp_(stamp_of(path_)) {}

std::string HeldFile::named(std::string message) const {
  for (size_t at = 0; (at = message.find(path_, at)) != message.npos; ++at) {
    // The other file of a diff may have a longer number that begins alike.
    if (!is_digit(message[at + path_.size()])) message.replace(at, path_.size(), name_);
  }
  return message;
}

}  // namespace zond
