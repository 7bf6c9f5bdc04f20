#pragma once

#include "probe/probe.h"
#include "target/sources.h"

namespace zond {

// What a probe's WHERE means on one target.
struct ProbeKind {
  enum class Is : uint8_t { kernel_function, kernel_line, tracepoint, syscall, usdt, user, watchpoint };

  Is is = Is::kernel_function;
  std::string owner;  // the binary, or the module of a kernel line
  std::string name;   // what follows the owner, or "syscall:"

  // In `A:B` the first that fits wins: a keyword, a path, a tracepoint, a loaded module, a binary found by name.
  // Without `sources` only the first two are known.
  static ProbeKind of(const std::string& where, Sources* sources);
  static ProbeKind of(const Probe& probe, Sources* sources) {
    return probe.raw ? ProbeKind() : of(probe.where, sources);
  }

  bool is_in_user_code() const { return is == Is::user || is == Is::usdt; }
};

struct FileAndLine {
  std::string file;
  int line = 0;
};

// "main.c:42"; nothing for any other text.
std::optional<FileAndLine> parse_file_and_line(std::string_view text);

}  // namespace zond
