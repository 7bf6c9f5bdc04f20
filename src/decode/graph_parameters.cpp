#include "decode/graph_parameters.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "decode/attachments.h"

namespace zond {
namespace {

std::string attachment_name(std::string_view function) { return fmt::format("parameters:{}", function); }

}  // namespace

ByteView graph_arguments_in(const Field* arguments, const Event& entry) {
  return arguments != nullptr ? entry.data.substr(std::min<size_t>(arguments->offset, entry.data.size())) : ByteView();
}

// "(file:x64 count:u64)"
Attachment as_attachment(std::string_view function, const std::vector<GraphParameter>& parameters) {
  const auto spell = [](const GraphParameter& one) { return fmt::format("{}:{}{}", one.name, one.style, one.bits); };
  return {attachment_name(function), "(" + join(each_of(parameters, spell), " ") + ")"};
}

std::vector<GraphParameter> graph_parameters_of(const TraceInfo& info, std::string_view function) {
  std::string_view text = find_attachment(info, attachment_name(function));
  std::vector<GraphParameter> parameters;
  if (!take_prefix(text, "(")) {
    while (parameters.size() < kMostGraphArguments)
      parameters.push_back({fmt::format("arg{}", parameters.size() + 1), 8U * info.layout.long_size});
  }
  for (std::string_view word : split_words(take_until(text, ')'))) {
    const std::string name(take_until(word, ':'));
    const uint32_t bits = word.empty() ? 0 : parse_number<uint32_t>(word.substr(1)).value_or(0);
    if (bits == 0 || bits > 64 || bits % 8 != 0) break;
    parameters.push_back({name, bits, word.front()});
  }
  return parameters;
}

}  // namespace zond
