#include "agent/capture/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "base/bytes.h"
#include "base/error.h"
#include "base/strings.h"

namespace zond::agent {

Fd open_perf_event(perf_event_attr attributes, int task, int cpu) {
  attributes.size = sizeof attributes;
  return Fd(static_cast<int>(::syscall(SYS_perf_event_open, &attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

uint64_t trace_event_id(const std::string& directory) {
  return parse_number(trim(read_file(directory + "/id"))).value_or(0);
}

PerfRing::PerfRing(Fd event, size_t bytes)
    : event_(std::move(event)), page_size_(::sysconf(_SC_PAGESIZE)), size_(std::bit_ceil(std::max(bytes, page_size_))) {
  void* memory = ::mmap(nullptr, page_size_ + size_, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
  if (memory == MAP_FAILED) throw SystemError("cannot map a perf buffer", errno, "a smaller -b may fit");
  memory_ = static_cast<char*>(memory);
}

PerfRing::~PerfRing() { ::munmap(memory_, page_size_ + size_); }

bool PerfRing::take(std::string& records, size_t limit) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(memory_);
  const char* data = memory_ + page_size_;
  const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
  uint64_t tail = control->data_tail;
  records.clear();
  while (tail < head && records.size() < limit) {
    const size_t at = tail % size_;
    const size_t length = load<uint16_t>(data + at + offsetof(perf_event_header, size));
    const size_t before_wrap = std::min(length, size_ - at);
    records.append(data + at, before_wrap).append(data, length - before_wrap);
    tail += length;
  }
  __atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
  return tail == head;
}

}  // namespace zond::agent
