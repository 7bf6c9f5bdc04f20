#pragma once

#include <string>

#include "base/file.h"

namespace zond {

// A new file beside `path` that takes its place in one step, or else goes away and leaves `path` as it was.
class ReplacementFile {
 public:
  explicit ReplacementFile(const std::string& path);  // Throws SystemError.
  ReplacementFile(const ReplacementFile&) = delete;
  ~ReplacementFile();

  int fd() const { return fd_.get(); }
  void put_in_place();

 private:
  std::string path_;
  std::string temporary_path_;
  Fd fd_;
};

}  // namespace zond
