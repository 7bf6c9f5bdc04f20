#pragma once

#include <cstdint>

namespace zond {

// The id of a thread, or of a process.
using Tid = int32_t;

}  // namespace zond
