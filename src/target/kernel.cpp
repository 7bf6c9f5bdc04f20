#include "target/kernel.h"

#include "base/strings.h"

namespace zond {

void Kernel::load_functions(std::string list) {
  function_list = std::make_shared<const std::string>(std::move(list));
  functions.clear();
  functions.reserve(function_list->size() / 16);
  std::string_view rest = *function_list;
  for (uint32_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_until(rest, '\n');
    // A weak function that was overridden keeps its line, and so its number.
    if (line.empty() || line.starts_with("__ftrace_invalid_address__")) continue;
    TraceableFunction function{.name = line, .line = line, .number = number};
    if (const size_t open = line.back() == ']' ? line.find(" [") : line.npos; open != line.npos) {
      function.name = line.substr(0, open);
      function.module = line.substr(open + 2, line.size() - open - 3);
    }
    functions.push_back(function);
  }
}

}  // namespace zond
