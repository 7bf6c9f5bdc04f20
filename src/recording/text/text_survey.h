#pragma once

#include <deque>
#include <string>
#include <vector>

#include "decode/trace_info.h"
#include "recording/recording.h"
#include "recording/text/text_fields.h"
#include "recording/text/text_parser.h"

namespace zond {

// Numbers the names that it is given, from 0 on.
class NameIndex {
 public:
  static constexpr uint32_t kMissing = UINT32_MAX;

  uint32_t find(std::string_view name) const { return slots_[slot_of(name)].number; }
  uint32_t add(std::string_view name);
  const std::deque<std::string>& names() const { return names_; }

 private:
  struct Slot {
    std::string_view name;
    uint32_t number = kMissing;
  };

  size_t slot_of(std::string_view name) const;

  std::deque<std::string> names_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

// The binary form that is made up for a text's events, so that all that reads a trace.dat reads text too.
struct TextSchema {
  // The IDs of the formats. Those of `events` follow the last.
  enum Id : uint16_t { kFunction = 1, kCall, kReturn, kMarker, kPrintk, kKernelStack, kUserStack, kFirstEvent };

  // After the kernel's common fields, an event has these two, and then 8 bytes for each of its own.
  static constexpr uint32_t kCommonSize = 8;
  static constexpr uint32_t kTextOffset = 8;
  static constexpr uint32_t kPresenceOffset = 12;
  static constexpr uint32_t kFieldsOffset = 20;

  static uint64_t address_of(uint32_t function) {
    return function == NameIndex::kMissing ? 0 : 0xffffffff00000000 + 16 * uint64_t{function};
  }

  NameIndex events;
  NameIndex functions;
  NameIndex instances;
  bool has_fields = true;
};

// The first reading of a text: it finds the events, the types of their fields, the functions and the tasks.
class TextSurvey final : public TextHandler {
 public:
  TextSurvey(TextSchema& schema, TraceInfo& info) : schema_(schema), info_(info) { schema_.instances.add(""); }

  void on_event(const LineHead& head, std::string_view name, std::string_view text) override;
  void on_function(const LineHead& head, std::string_view function, std::string_view caller) override;
  void on_call(const LineHead& head, std::string_view function, uint32_t depth) override;
  void on_return(const LineHead& head, const TextReturn& call) override;
  void on_message(const LineHead& head, EventKind kind, std::string_view function, std::string_view text) override;
  void on_stack(const LineHead& head, bool is_user, const std::vector<std::string>& frames) override;
  void on_loss(const Loss& /*loss*/) override {}

  // Fills in the rest of the TraceInfo.
  void finish(const TextRemarks& remarks);

  const std::optional<TimeRange>& span() const { return span_; }
  bool is_in_time_order() const { return is_in_time_order_; }

 private:
  struct Column {
    std::string name;
    bool is_string = false;
    bool has_negative = false;
    bool has_huge = false;  // 2^63 or more
    bool is_pointer = false;
  };

  void take_head(const LineHead& head, TextSchema::Id id);
  void add_function(std::string_view name);
  void add_format(uint32_t id, std::string_view system, std::string_view name, const std::string& fields,
                  std::string_view print_format);
  void add_tracer_formats();
  void add_event_format(uint32_t number);

  TextSchema& schema_;
  TraceInfo& info_;
  std::vector<std::vector<Column>> columns_;  // by event
  std::vector<TextField> fields_;
  std::vector<TaskSpan> tasks_;  // the last one on each CPU
  std::optional<TimeRange> span_;
  uint32_t seen_ids_ = 0;  // a bit for each
  bool is_in_time_order_ = true;
  bool has_flags_ = false;
  bool has_times_ = false;
  bool has_durations_ = false;
  bool has_return_values_ = false;
  bool has_only_counters_ = true;
};

}  // namespace zond
