#pragma once

#include "decode/event.h"
#include "decode/trace_info.h"

// The kernel's graph tracer can record the registers that hold a call's arguments, and knows nothing else of them.
namespace zond {

constexpr const char* kGraphArgumentsField = "args";
constexpr size_t kMostGraphArguments = 6;

struct GraphParameter {
  std::string name;
  uint32_t bits = 64;
  char style = 'x';  // or s or u, for signed and unsigned numbers
};

// Those registers, if the entry has them.
ByteView graph_arguments_in(const Field* arguments, const Event& entry);

// A trace keeps them for each function that it has a call of.
Attachment as_attachment(std::string_view function, const std::vector<GraphParameter>& parameters);

// If the trace does not have them, they are all the registers, as arg1 and so on.
std::vector<GraphParameter> graph_parameters_of(const TraceInfo& info, std::string_view function);

}  // namespace zond
