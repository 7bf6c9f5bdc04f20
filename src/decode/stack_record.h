#pragma once

#include <algorithm>

#include "decode/event.h"

namespace zond {

// Where a probed call returns to, in kernels that cannot unwind past it. It was renamed when they learnt to.
constexpr std::string_view kOpaqueTrampoline = "kretprobe_trampoline";

// Whether a function at the top of a kernel stack is there only to record the event.
inline bool is_tracing_code(std::string_view name) {
  for (const std::string_view prefix :
       {"trace_event_raw_event_", "do_trace_event_raw_event_", "trace_event_buffer_commit", "__traceiter_",
        "trace_buffer_unlock_commit", "__ftrace_trace_stack", "perf_trace_", "do_perf_trace_"}) {
    if (name.starts_with(prefix)) return true;
  }
  return false;
}

// Visits the addresses of a kernel_stack or user_stack record, innermost first.
template <typename Visit>
void for_each_frame(const Event& event, Visit visit) {
  const Field& callers = *event.format->find("caller");
  const ByteView content = callers.bytes(event.data);
  const Field* size = event.format->find("size");
  const size_t count =
      std::min<size_t>(callers.element_count(content), size != nullptr ? size->integer(event.data) : SIZE_MAX);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t address = callers.element(content, i);
    if (address == 0 || sign_extend(address, callers.element_size) == -1) return;
    visit(address);
  }
}

}  // namespace zond
