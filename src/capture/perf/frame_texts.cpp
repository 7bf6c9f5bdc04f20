#include "capture/perf/frame_texts.h"

#include "decode/user_stack_text.h"

namespace zond {
namespace {

std::string lines_of_frame(const StackFrame& frame, bool by_function) {
  std::string lines;
  for (UserFrame& each : describe_frame(frame)) {
    if (by_function && each.function.empty() && frame.code.binary != nullptr) {
      const auto function = frame.code.binary->code_range_at(frame.code.address - (frame.is_return_address ? 1 : 0));
      if (function) each.offset = function->start;
    }
    lines += encode_user_frame(each) + "\n";
  }
  return lines;
}

}  // namespace

std::string FrameTexts::text_of(const UnwoundStack& stack, bool by_function) {
  constexpr size_t kMostKnown = 100'000;
  if (known_.size() > kMostKnown) known_.clear();
  std::string text;
  for (const StackFrame& frame : stack.frames) {
    if (frame.code.binary == nullptr) {
      text += lines_of_frame(frame, by_function);
      continue;
    }
    std::string& lines =
        known_[{frame.code.binary->serial(), frame.code.address, frame.is_return_address, by_function}];
    if (lines.empty()) lines = lines_of_frame(frame, by_function);
    text += lines;
  }
  if (!stack.is_whole) text.append(kCutShortFrame) += '\n';
  return text;
}

}  // namespace zond
