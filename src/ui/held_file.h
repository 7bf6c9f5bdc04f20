#pragma once

#include <sys/stat.h>

#include <optional>
#include <tuple>

#include "base/file.h"

namespace zond {

// Tells one content of a file from the next.
using FileStamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;

// Nothing if there is no such file.
std::optional<FileStamp> stamp_of(const std::string& path);

// A file that stays the same whatever becomes of its name, also for another zond.
class HeldFile {
 public:
  // Throws Error.
  HeldFile(const std::string& path, std::string name);

  const std::string& name() const { return name_; }
  const std::string& path() const { return path_; }

  // Whether it has been written to since it was opened.
  bool has_changed() const { return stamp_of(path_) != stamp_; }

  // A message about path(), with the name in its place.
  std::string named(std::string message) const;

 private:
  std::string name_;
  Fd fd_;
  std::string path_;
  std::optional<FileStamp> stamp_;
};

}  // namespace zond
