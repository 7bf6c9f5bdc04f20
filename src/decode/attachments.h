#pragma once

#include <string_view>

#include "decode/trace_info.h"

// Text of the kernel's that a capture keeps beside its events.
namespace zond {

constexpr const char* kDiskNamesAttachment = "diskstats";
constexpr const char* kTracerTextAttachment = "tracer_text";  // what a tracer printed, read when the capture stopped
constexpr const char* kCoverageAttachment = "covered_from";   // of a ring: from when, in ns, it holds every CPU

// Empty if there is none.
inline std::string_view find_attachment(const TraceInfo& info, std::string_view name) {
  for (const Attachment& attachment : info.attachments) {
    if (attachment.name == name) return attachment.data;
  }
  return {};
}

}  // namespace zond
