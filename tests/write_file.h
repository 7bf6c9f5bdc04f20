#pragma once

#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"

namespace zond {

inline void write_file(const std::string& path, std::string_view content) {
  const Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (const int error = try_write_all(fd.get(), content)) throw SystemError("cannot write " + path, error);
}

}  // namespace zond
