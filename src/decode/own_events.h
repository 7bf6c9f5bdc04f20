#pragma once

#include "decode/trace_info.h"

// Events that zond makes itself. They are records like the kernel's, so any recording holds them, and any reader of
// trace.dat can print them.
namespace zond {

struct OwnField {
  std::string_view declaration;  // "u64 period"
  uint32_t size = 4;
};

// The trace must have a format of the kernel's already, whose common fields this takes.
const EventFormat& add_own_format(TraceInfo& info, std::string_view name, std::initializer_list<OwnField> fields,
                                  std::string_view print_format);

// Null unless the trace has it, with that many fields.
const EventFormat* find_own_format(const FormatTable& formats, std::string_view name, size_t field_count);

// Makes one record after another. Values are given in the order of the fields.
class OwnRecord {
 public:
  OwnRecord& begin(const EventFormat& format, Tid tid, uint8_t flags = 0);
  OwnRecord& number(uint64_t value);
  OwnRecord& text(std::string_view value);
  OwnRecord& addresses(std::span<const uint64_t> values);

  ByteView bytes() const { return bytes_; }

 private:
  void put(const Field& field, uint64_t value);
  char* make_room(size_t size);

  const EventFormat* format_ = nullptr;
  size_t next_field_ = 0;
  std::string bytes_;
};

}  // namespace zond
