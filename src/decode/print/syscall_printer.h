#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text_buffer.h"
#include "decode/trace_info.h"

namespace zond {

// The kernel prints system calls with code of its own, and not as their print formats say.
class SyscallPrinter {
 public:
  // Nothing for any other event.
  static std::optional<SyscallPrinter> of(const EventFormat& format, const TraceInfo& info);

  void put(TextBuffer& out, ByteView record) const;

 private:
  struct Argument {
    const Field* field;
    std::string label;
    const Field* data = nullptr;  // what it points to, where the kernel copies that
    bool is_buffer = false;       // then the next argument is its length
  };

  void put_number(TextBuffer& out, uint64_t value) const;
  void put_data(TextBuffer& out, size_t index, ByteView record) const;
  bool put_open_flags(TextBuffer& out, uint64_t flags) const;

  std::string head_;
  const Field* result_ = nullptr;
  std::vector<Argument> arguments_;
  bool marks_hex_ = false;
  std::vector<std::pair<uint64_t, std::string>> open_flags_;  // only for openat, where the kernel names them
};

}  // namespace zond
