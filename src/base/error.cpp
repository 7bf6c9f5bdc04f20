#include "base/error.h"

#include <algorithm>
#include <cstring>

namespace zond {

SystemError::SystemError(const std::string& what, int error_number, std::string hint)
    : Error(what + ": " + describe_errno(error_number), std::move(hint)), error_number_(error_number) {}

std::string describe_errno(int error_number) { return std::strerror(error_number); }

std::string point_at(const std::string& text, size_t offset) {
  return text + "\n" + std::string(std::min(offset, text.size()), ' ') + "^";
}

}  // namespace zond
