#pragma once

#include <variant>

#include "base/bytes.h"
#include "symbols/elf/memory_map.h"

namespace zond {

// A record of the perf buffers that the agent opens. Its ids are those of the agent's pid namespace.
struct PerfRecord {
  struct Sample {
    std::string event;                // the trace event's own record
    std::vector<uint64_t> registers;  // those asked for, by ascending bit; none for a kernel thread
    std::string stack;
  };
  struct Fork {
    int32_t parent = 0;
  };
  struct Rename {  // of one task by another
    int32_t task = 0;
    int32_t renamer = 0;
    std::string name;
  };
  struct Exec {};
  struct Exit {};
  struct Lost {};

  uint64_t ts_ns = 0;
  uint32_t cpu = 0;
  int32_t process = 0;
  std::variant<Sample, Mapping, Fork, Rename, Exec, Exit, Lost> what;
};

// Records of other kinds, and the births and ends of threads, are left out. Throws Error if one is cut short.
std::vector<PerfRecord> parse_perf_records(ByteView bytes, uint32_t cpu, size_t register_count);

}  // namespace zond
