#include "agent/timed_loop.h"

#include <link.h>
#include <sys/time.h>

#include <algorithm>

// A uprobe in Thumb code never fires, and can kill the program.
#ifdef __arm__
#define ZOND_PROBEABLE __attribute__((noinline, target("arm")))
#else
#define ZOND_PROBEABLE __attribute__((noinline))
#endif

namespace zond::agent {
namespace {

// Its first instruction is an ordinary one, which the kernel has to step through.
ZOND_PROBEABLE unsigned timed_function(unsigned value) {
  asm volatile("" : "+r"(value));
  return 3 * value + 1;
}

// The kernel emulates a nop, which is why a USDT probe is one.
ZOND_PROBEABLE void timed_marker() { asm volatile("nop"); }

uint64_t file_offset_of(uintptr_t address) {
  std::pair<uintptr_t, uint64_t> search{address, 0};
  ::dl_iterate_phdr(
      [](dl_phdr_info* program, size_t /*size*/, void* data) {
        auto& [wanted, offset] = *static_cast<decltype(search)*>(data);
        for (int i = 0; i < program->dlpi_phnum; ++i) {
          const auto& segment = program->dlpi_phdr[i];
          const uintptr_t within = wanted - program->dlpi_addr - segment.p_vaddr;
          if (segment.p_type == PT_LOAD && within < segment.p_filesz) offset = segment.p_offset + within;
        }
        return 1;
      },
      &search);
  return search.second;
}

// A return probe crashes a caller in Thumb code.
ZOND_PROBEABLE void run_loop(wire::TimeLoop::Loop loop, uint32_t calls) {
  const itimerval stopped{};
  // Through pointers that the compiler cannot see through, or it would call clones of them.
  auto* volatile function = timed_function;
  auto* volatile marker = timed_marker;
  for (uint32_t i = 0; i < calls; ++i) {
    switch (loop) {
      case wire::TimeLoop::Loop::setitimer: ::setitimer(ITIMER_VIRTUAL, &stopped, nullptr); break;
      case wire::TimeLoop::Loop::function: function(i); break;
      case wire::TimeLoop::Loop::marker: marker(); break;
    }
  }
}

}  // namespace

wire::LoopTime time_loop(const wire::TimeLoop& request) {
  wire::LoopTime result{UINT64_MAX, file_offset_of(reinterpret_cast<uintptr_t>(timed_function)),
                        file_offset_of(reinterpret_cast<uintptr_t>(timed_marker))};
  for (uint32_t batch = 0; batch < request.batches; ++batch) {
    const uint64_t start_ns = monotonic_ns();
    run_loop(request.loop, request.calls);
    result.fastest_batch_ns = std::min(result.fastest_batch_ns, monotonic_ns() - start_ns);
  }
  return result;
}

}  // namespace zond::agent
