#pragma once

#include "decode/event_format.h"

// A watchpoint's hit is the event of a kprobe in the kernel's handler of debug traps.
namespace zond {

constexpr const char* kWatchIpField = "ip";           // just after the instruction that made the access
constexpr const char* kWatchTagField = "zond_watch";  // the first of those that tell whose watchpoint it was

inline bool is_watch_event(const EventFormat& format) {
  return format.kind == EventKind::probe && find_field(format.fields, kWatchTagField) != nullptr;
}

}  // namespace zond
