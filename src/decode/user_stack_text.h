#pragma once

#include <string_view>

#include "model/stack_table.h"

// The text of a kUserStackEvent, which has a line for each frame: "send+0x1f conn.cpp:42 [server]".
namespace zond {

// Without the newline. It needs only the frame's parts, not its labels.
std::string encode_user_frame(const UserFrame& frame);

// Encoding the result gives the same line again: one of an unknown form is all taken for the function's name.
UserFrame decode_user_frame(std::string_view line);

// Remembers recent stacks and lines, so that a trace that repeats them has each parsed once.
class UserStackDecoder {
 public:
  explicit UserStackDecoder(StackTable& table) : table_(table) {}

  HeldStack decode(const std::string& text);

 private:
  StackTable& table_;
  std::unordered_map<std::string, HeldStack> stacks_;
  std::unordered_map<std::string_view, std::shared_ptr<const UserFrame>> lines_;  // by their labels
  size_t bytes_ = 0;
};

}  // namespace zond
