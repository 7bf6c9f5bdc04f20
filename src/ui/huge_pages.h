#pragma once

#include <memory_resource>

namespace zond {

// For large blocks of an index. It takes hundreds of megabytes, and in small pages their faults are a quarter of its
// time.
std::pmr::memory_resource* huge_pages();

}  // namespace zond
