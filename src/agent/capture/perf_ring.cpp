#include "agent/capture/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "base/bytes.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond::agent {

Fd open_perf_event(perf_event_attr attributes, int task, int cpu) {
  attributes.size = sizeof attributes;
  return Fd(static_cast<int>(::syscall(SYS_perf_event_open, &attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

uint64_t trace_event_id(const std::string& directory) {
  return parse_number(trim(read_file(directory + "/id"))).value_or(0);
}

PerfRing::PerfRing(Fd event, size_t bytes, size_t stack_bytes)
    : event_(std::move(event)),
      page_size_(::sysconf(_SC_PAGESIZE)),
      size_(std::bit_ceil(std::max(bytes, page_size_))),
      stack_bytes_(stack_bytes),
      recent_stacks_(stack_bytes) {
  void* memory = ::mmap(nullptr, page_size_ + size_, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
  if (memory == MAP_FAILED) throw SystemError("cannot map a perf buffer", errno, "a smaller -b may fit");
  memory_ = static_cast<char*>(memory);
}

PerfRing::~PerfRing() { ::munmap(memory_, page_size_ + size_); }

// Records are whole words, so no word wraps around.
uint64_t PerfRing::word_at(uint64_t position) const { return load<uint64_t>(memory_ + page_size_ + position % size_); }

void PerfRing::append(std::string& records, uint64_t position, size_t length) const {
  const char* data = memory_ + page_size_;
  const size_t at = position % size_;
  const size_t before_wrap = std::min(length, size_ - at);
  records.append(data + at, before_wrap).append(data, length - before_wrap);
}

// A user stack is its size, the room, and how much of that was filled.
void PerfRing::append_record(std::string& records, uint64_t position, perf_event_header header) {
  constexpr size_t kWord = sizeof(uint64_t);
  const bool may_have_stack = header.type == PERF_RECORD_SAMPLE && stack_bytes_ != 0 &&
                              header.size > stack_bytes_ + 2 * kWord &&
                              header.size + wire::RecentStacks::kBitmapBytes <= UINT16_MAX;
  const size_t room_at = header.size - stack_bytes_ - kWord;
  if (!may_have_stack || word_at(position + room_at - kWord) != stack_bytes_)
    return append(records, position, header.size);
  const size_t filled = std::min<uint64_t>(word_at(position + header.size - kWord), stack_bytes_);
  const size_t stack_at = (position + room_at) % size_;
  ByteView stack(memory_ + page_size_ + stack_at, filled);
  if (stack_at + filled > size_) {
    wrapped_stack_.clear();
    append(wrapped_stack_, stack_at, filled);
    stack = wrapped_stack_;
  }
  const auto thread = std::bit_cast<std::array<int32_t, 2>>(word_at(position + sizeof header))[1];

  const size_t start = records.size();
  append(records, position, room_at);
  recent_stacks_.append_changes(thread, stack, records);
  const uint64_t room = (records.size() - start - room_at + kWord - 1) / kWord * kWord;
  records.resize(start + room_at + room + kWord);
  store<uint64_t>(&records[start + room_at - kWord], room);
  store<uint64_t>(&records[start + room_at + room], wire::RecentStacks::kHasChanges | filled);
  store<uint16_t>(&records[start + offsetof(perf_event_header, size)], records.size() - start);
}

void PerfRing::note_loss_if_full() {
  constexpr size_t kRestOfARecord = 2 * kKibibyte;
  const uint64_t held = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE) - control().data_tail;
  if (held + stack_bytes_ + kRestOfARecord > size_) untold_loss_ns_ = monotonic_ns();
}

bool PerfRing::take(std::string& records, size_t limit) {
  const uint64_t head = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE);
  uint64_t tail = control().data_tail;
  records.clear();
  while (tail < head && records.size() < limit) {
    const auto header = std::bit_cast<perf_event_header>(word_at(tail));
    append_record(records, tail, header);
    tail += header.size;
  }
  __atomic_store_n(&control().data_tail, tail, __ATOMIC_RELEASE);
  if (tail == head && untold_loss_ns_ != 0) {
    const struct {
      perf_event_header header;
      uint64_t id, count, task, ts_ns;
    } lost{{PERF_RECORD_LOST, 0, sizeof lost}, 0, 1, 0, std::exchange(untold_loss_ns_, 0)};
    records.append(reinterpret_cast<const char*>(&lost), sizeof lost);
  }
  return tail == head;
}

}  // namespace zond::agent
