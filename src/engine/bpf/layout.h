#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"
#include "base/units.h"

// The memory that the programs share with each other, and with the code that reads it.
namespace zond::bpf {

enum class Map : uint8_t { state, constants, calls, cells, workspaces, cpus, ring, task_ring, cgroup };

constexpr uint32_t kWord = 8;
constexpr uint32_t kTaskNameSize = 16;
constexpr uint32_t kMostFrames = 127;
constexpr uint32_t kFramesToFindCaller = 8;
constexpr uint32_t kLongestText = 1024;
constexpr uint32_t kLongestKeyText = 256;

constexpr uint32_t in_words(uint32_t bytes) { return (bytes + kWord - 1) / kWord * kWord; }
inline uint64_t word_at(ByteView bytes, size_t offset) {
  return load<uint64_t>(bytes.data() + offset, needs_swap(false));
}

// What the results lack.
struct Counters {
  uint64_t without_cell = 0;
  uint64_t without_slot = 0;  // calls that could not be paired
  uint64_t skipped = 0;
  uint64_t lost = 0;
  uint64_t unreadable = 0;    // values in a program's memory
  uint64_t without_self = 0;  // calls whose callees' time is not known
  void members(auto& visit) { visit(without_cell, without_slot, skipped, lost, unreadable, without_self); }
};

// The bits of state::kSwitches. The kernel skips a program of fentry or of a raw tracepoint while another task, which
// it has preempted, is in it. So those have a stand-in that runs without preemption, at a higher cost.
enum Switch : uint8_t { kAnyProgram = 1, kCheapPrograms = 2, kStandIns = 4 };

// Offsets in Map::state.
namespace state {
constexpr int32_t kSwitches = 0;
constexpr int32_t kFirstCell = 8;  // of the half of Map::cells that is being filled
constexpr int32_t kHasCommandBegun = 16;
constexpr int32_t kPauseFlagAddress = 24;
constexpr int32_t kWorstLatency = 32;
constexpr int32_t kCounters = 64;
// A cache line for each CPU, where the kernel does not keep a program from interrupting itself.
constexpr int32_t kBusyFlags = 128;
constexpr uint32_t kBusyFlagCount = 256;
// A bit for each task id that a kernel can give out.
constexpr uint32_t kBitmapSize = (1 << 22) / 8;
constexpr int32_t kFamily = kBusyFlags + 64 * kBusyFlagCount;  // the command, and what it has started
constexpr int32_t kMarked = kFamily + kBitmapSize;             // has exited; for `why`, is in a probed call
// For self times, a word by the low bits of a task's id: that id, and below it the time in the task's finished calls.
constexpr uint32_t kNestedTimeCount = 8192;
constexpr uint32_t kNestedTimeBits = 42;
constexpr int32_t kNestedTimes = kMarked + kBitmapSize;
constexpr uint32_t kSize = kNestedTimes + kNestedTimeCount * kWord;
}  // namespace state

// When and where a hit, or a call, began. The record of its values follows it.
struct Beginning {
  uint64_t ts_ns = 0;
  uint32_t site = 0;
  uint32_t cpu = 0;
  int32_t tid = 0;
  int32_t process = 0;
  uint64_t nested_time = 0;  // the task's word of state::kNestedTimes
  uint64_t preempt_count = 0;
  uint64_t name[2] = {};
  void members(auto& visit) { visit(ts_ns, site, cpu, tid, process, nested_time, preempt_count, name[0], name[1]); }
};

// What a program works on, and the start of what it sends to Map::ring. The records and the frames follow it.
struct Message {
  enum Part : uint32_t { first = 1, exit = 2 };
  uint64_t lock = 0;
  uint64_t ts_ns = 0;
  uint32_t parts = 0;
  uint32_t preempt_count = 0;
  int32_t tid = 0;
  int32_t process = 0;
  Beginning beginning;
  void members(auto& visit) { visit(lock, ts_ns, parts, preempt_count, tid, process, beginning); }
};

// Map::calls is a row of sets. Each has this many keys, and then a slot for each.
constexpr uint32_t kWays = 8;

// The start of a cell of Map::cells. Its key follows, after a Spread if it holds durations, or after the sums of --sum.
struct Cell {
  uint64_t hash = 0;  // 0 while it is free
  uint64_t hits = 0;
  uint64_t sum = 0;  // of durations, their distances from the lower end of their bucket
  void members(auto& visit) { visit(hash, hits, sum); }
};

// The squares of those distances are added up by halves, which cannot overflow.
struct Spread {
  uint64_t low_squares = 0;
  uint64_t high_squares = 0;
  uint64_t inverted_min = 0;
  uint64_t max = 0;
  uint64_t self = 0;
  void members(auto& visit) { visit(low_squares, high_squares, inverted_min, max, self); }
};
constexpr uint32_t kMostBitsToSquare = 32;

// The first word of a key.
struct KeyHead {
  enum Flag : uint8_t { counts = 1, has_value = 2, lacks_summand = 4 };
  uint8_t flags = 0;
  uint8_t unknown = 0;   // a bit for each of a histogram's keys
  uint8_t mantissa = 0;  // the lower end of a duration's bucket is this, shifted left
  uint8_t shift = 0;
  uint16_t cpu = 0;
  uint16_t site = 0;
  void members(auto& visit) { visit(flags, unknown, mantissa, shift, cpu, site); }
};

// The program for many system calls sends these after the Message: the six arguments and the result, and then a Chunk
// for each read that succeeded, whose bytes follow it up to a whole word.
constexpr uint32_t kResultWord = 6;
constexpr uint32_t kCallWordsSize = (kResultWord + 1) * kWord;
struct Chunk {
  uint32_t read = 0;  // among ProbedSite::reads
  uint32_t length = 0;

  void members(auto& visit) { visit(read, length); }
};

// How large the tables of one capture are. The counts that are searched are powers of two.
struct TableSizes {
  uint32_t call_sets = 0;
  uint32_t slot_size = 0;
  // Each half has a part in which every CPU looks for cells of its own, and then a part for them all. Last, if they
  // are few, come cells for the hits of each site on each CPU, which need no search.
  uint32_t own_cells = 0;
  uint32_t shared_cells = 0;
  uint32_t fixed_cells = 0;
  uint32_t sums = 0;
  uint32_t key_offset = 0;
  uint32_t key_size = 0;
  uint32_t workspaces = 0;
  uint32_t cpu_size = 0;

  uint32_t set_size() const { return kWays * (kWord + slot_size); }
  uint32_t cell_size() const { return key_offset + key_size; }
  uint32_t cells_in_half() const { return own_cells + shared_cells + fixed_cells; }
};

}  // namespace zond::bpf
