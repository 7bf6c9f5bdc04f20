#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the agent needs to know to make BPF objects. It holds them all by descriptors, and pins nothing.
namespace zond::wire {

struct BpfMap {
  enum class Kind : uint8_t {
    array,
    rings,   // a perf buffer for each CPU, which Start brings
    cgroup,  // the one whose folder is `content`
  };
  uint32_t number = 0;  // by which programs and requests name it
  Kind kind = Kind::array;
  uint32_t value_size = 4;
  uint32_t count = 1;
  std::string content;  // the first bytes of an array
  void members(auto& visit) { visit(number, kind, value_size, count, content); }
};

struct BpfProgram {
  uint32_t type = 0;
  uint32_t attach_type = 0;
  uint32_t attach_type_id = 0;  // in the kernel's BTF
  std::string code;             // with the number of a map where the kernel wants its descriptor
  void members(auto& visit) { visit(type, attach_type, attach_type_id, code); }
};

// Of the program that was loaded last.
struct BpfLink {
  enum class Kind : uint8_t {
    trampoline,
    raw_tracepoint,  // `target` is its name
    tracepoint,      // `target` is "SYSTEM/NAME"
    kprobe,
    kprobe_multi,
    uprobe,  // `target` is the file
    uprobe_multi,
    iterator,  // it runs at once, and what it prints is the reply to a BpfTrial
  };
  Kind kind = Kind::trampoline;
  std::string target;
  std::vector<uint64_t> places;  // addresses in the kernel, or offsets in the file
  std::vector<uint64_t> semaphores;
  std::vector<uint64_t> cookies;
  int32_t process = 0;  // the only one in which a uprobe traps; 0 for all
  void members(auto& visit) { visit(kind, target, places, semaphores, cookies, process); }
};

// A part of an array, as a row of cells. Those that begin with `mark_size` zeros are empty.
struct BpfCells {
  uint32_t map = 0;
  uint64_t offset = 0;
  uint32_t cell_size = 0;
  uint32_t count = 1;
  uint32_t mark_size = 0;
  bool is_taken = false;  // the cells are emptied
  void members(auto& visit) { visit(map, offset, cell_size, count, mark_size, is_taken); }
};

}  // namespace zond::wire
