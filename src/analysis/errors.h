#pragma once

#include <cstdint>
#include <string>

#include "model/value_style.h"

namespace zond {

// The kernel returns an error as a number from -4095 to -1, also in place of a pointer.
constexpr bool is_kernel_error(int64_t value) { return value < 0 && value >= -4095; }

// "EINVAL" for 22, and "errno 999" for one without a name.
inline std::string errno_symbol(int error_number) {
  const std::string_view name = errno_name(error_number);
  return name.empty() ? "errno " + std::to_string(error_number) : std::string(name);
}

}  // namespace zond
