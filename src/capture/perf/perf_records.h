#pragma once

#include <optional>
#include <variant>

#include "base/bytes.h"
#include "symbols/elf/memory_map.h"

namespace zond {

// A record of the perf buffers that the agent opens. Its ids are those of the agent's pid namespace.
struct PerfRecord {
  struct SentStack {
    ByteView bytes;                        // in those that were parsed
    std::optional<uint32_t> size_in_full;  // if they are only the changes: see wire::RecentStacks
  };
  struct Sample {
    int32_t thread = 0;
    uint64_t period = 0;
    bool is_in_user_mode = false;
    std::vector<uint64_t> kernel_stack;
    std::string event;  // the tracepoint's own record; empty for a counter
    bool has_user_part = false;
    uint64_t register_mask = 0;       // none for a kernel thread
    std::vector<uint64_t> registers;  // by ascending bit
    SentStack sent_stack;
    std::string stack;  // for whoever keeps the sample to fill in

    std::optional<uint64_t> register_at(uint8_t bit) const;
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
  struct Lost {
    uint64_t count = 0;
  };
  struct Throttled {};

  uint64_t ts_ns = 0;
  uint32_t cpu = 0;
  int32_t process = 0;
  std::variant<Mapping, Sample, Fork, Rename, Exec, Exit, Lost, Throttled> what;
};

// Records of other kinds, and the births and ends of threads, are left out. Throws Error if one is cut short.
std::vector<PerfRecord> parse_perf_records(ByteView bytes, uint32_t cpu, uint64_t register_mask);

}  // namespace zond
