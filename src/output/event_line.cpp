#include "output/event_line.h"

#include "base/units.h"

namespace zond {

std::array<char, 5> flag_letters(const Event& event) {
  using namespace event_flag;
  const auto has = [&](uint8_t flag) { return (event.flags & flag) != 0 ? 1 : 0; };
  const auto depth = [](int count) { return ".123456789abcdef"[count & 15]; };
  return {".dbD"[has(kIrqsOff) + 2 * has(kBottomHalvesOff)],
          ".npNlbLB"[has(kNeedResched) + 2 * has(kPreemptResched) + 4 * has(kLazyResched)],
          ".shHzzZZ"[has(kSoftirq) + 2 * has(kHardirq) + 4 * has(kNmi)], depth(event.preempt_count),
          depth(event.preempt_count >> 4)};
}

void put_timestamp(TextBuffer& out, uint64_t ts_ns) {
  const uint64_t microseconds = (ts_ns + kMicrosecond / 2) / kMicrosecond;
  out.put_unsigned(microseconds / 1'000'000, 5, ' ');
  out.put('.');
  out.put_unsigned(microseconds % 1'000'000, 6, '0');
}

void put_line_prefix(TextBuffer& out, const Event& event, std::string_view task_name) {
  const size_t name_start = out.size();
  out.put_printable(task_name);
  out.pad_left(name_start, 16);
  out.put('-');
  const size_t tid_start = out.size();
  out.put_signed(event.tid);
  out.pad_right(tid_start, 7);
  out.put(" [");
  out.put_unsigned(event.cpu, 3, '0');
  out.put("] ");
  const auto flags = flag_letters(event);
  out.put({flags.data(), flags.size()});
  out.put(' ');
  put_timestamp(out, event.ts_ns);
  out.put(": ");
}

void put_loss_line(TextBuffer& out, const Loss& loss) {
  out.put("CPU:");
  out.put_unsigned(loss.cpu);
  out.put(" [LOST ");
  if (loss.count) {
    out.put_unsigned(*loss.count);
    out.put(' ');
  }
  out.put("EVENTS]\n");
}

std::string_view line_legend() {
  return R"(# The five flags, where '.' means no, or 0:
#   1  irqs-off         d interrupts are off    b bottom halves (softirqs) are off    D both are
#   2  need-resched     n the task should yield    p it will at the next chance    N both
#                       l, b, L, B the same four states, with a lazy request too
#   3  hardirq/softirq  s in a softirq    h in a hardirq    H in a hardirq that interrupted a softirq    z, Z in an NMI
#   4  preempt-depth    how many times preemption is disabled, in hex
#   5  migrate-disable  how many times the task is pinned to its CPU, in hex
# So D.s2. is: interrupts and bottom halves off, in a softirq, with preemption disabled twice.
# An interrupt's events carry the name of the task that it landed on.
#
#           TASK-PID     CPU#  FLAGS  TIMESTAMP  FUNCTION
#              | |         |   |||||     |         |
)";
}

}  // namespace zond
