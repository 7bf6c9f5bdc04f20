#pragma once

#include <array>
#include <string_view>

#include "base/digits.h"
#include "base/text_buffer.h"
#include "decode/trace_info.h"
#include "output/record_writer.h"

// The parts of the kernel's line layout:
//             ping-156     [001] b.s2.    33.967264: TEXT
namespace zond {

std::array<char, 5> flag_letters(const Event& event);

// "   33.967264", or a plain number if the trace's clock does not count nanoseconds.
class TimestampPrinter {
 public:
  explicit TimestampPrinter(const TraceInfo& info) : counts_nanoseconds_(info.counts_nanoseconds()) {}

  static constexpr size_t kRoom = 2 * PaddedText::kBlock;

  // Returns the end of the text.
  [[gnu::always_inline]] char* write(char* at, uint64_t ts_ns) {
    const uint64_t within = ts_ns - second_start_ns_;
    if (within >= 1'000'000'000 || second_text_.view().empty()) [[unlikely]]
      return write_in_new_second(at, ts_ns);
    const uint32_t microseconds = static_cast<uint32_t>(within) / 1000;
    return write_three_digits(write_three_digits(second_text_.write(at), microseconds / 1000), microseconds % 1000);
  }

 private:
  char* write_in_new_second(char* at, uint64_t ts_ns);

  bool counts_nanoseconds_;
  uint64_t second_start_ns_ = 0;  // half a microsecond early, since times are rounded
  PaddedText second_text_;
};

// All that stands before an event's text. Columns that the trace lacks are left out.
class LinePrefixPrinter {
 public:
  explicit LinePrefixPrinter(const TraceInfo& info);

  // `task` is who made the event, where the trace may know another by its id.
  void put(TextBuffer& out, const Event& event, const TaskState* task = nullptr);

 private:
  // The text up to the flags, which stays the same while a task stays on a CPU.
  struct Start {
    TaskSpan task;
    uint16_t instance = 0;
    PaddedText text;
  };

  void renew(Start& start, const Event& event, const TaskState* task);

  const TraceInfo& info_;
  TimestampPrinter times_;
  std::vector<Start> starts_;  // by CPU
  size_t instance_width_ = 0;
  TextBuffer scratch_;
};

// A record begins with the same facts: ts_ns, cpu, tid and comm. Where the clock has ticks, those follow ts_ns.
std::vector<std::string_view> origin_keys(const TraceInfo& info, std::initializer_list<std::string_view> others);
void begin_with_origin(RecordWriter& records, const TraceInfo& info, uint64_t ts_ns, uint32_t cpu, Tid tid,
                       std::string_view task_name);

// "CPU:1 [LOST 12 EVENTS]", with its newline.
void put_loss_line(TextBuffer& out, const Loss& loss);

// What the columns and the flags mean.
std::string_view line_legend();

}  // namespace zond
