#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "probe/probe.h"

namespace zond {

// `watch:[BINARY:]VARIABLE[+OFFSET][/SIZE][:w|:rw]`, where VARIABLE may be an address.
struct Watchpoint {
  std::string binary;  // or a module; empty for the kernel
  std::string variable;
  std::optional<uint64_t> address;
  uint64_t offset = 0;
  std::optional<uint32_t> size;
  bool sees_reads = false;

  // Nothing for a probe of another kind. Throws UsageError.
  static std::optional<Watchpoint> of(const Probe& probe);
};

}  // namespace zond
