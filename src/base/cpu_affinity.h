#pragma once

#include <cstdint>
#include <vector>

namespace zond {

// Keeps this process's threads, and those that they start, off the CPUs. Returns errno: EINVAL if it may use no other.
int try_avoid_cpus(const std::vector<uint32_t>& cpus);

}  // namespace zond
