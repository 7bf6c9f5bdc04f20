#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "decode/print/print_expression.h"
#include "decode/trace_info.h"

namespace zond {

struct PrintArguments {
  std::deque<PrintExpression> nodes;
  std::vector<const PrintExpression*> arguments;
  std::vector<std::string> unresolved_names;  // enumerators, or variables of the kernel
};

// Parses the C expressions that follow a print format's string. Throws Error.
PrintArguments parse_print_arguments(std::string_view source, const EventFormat& format, const TraceInfo& info);

}  // namespace zond
