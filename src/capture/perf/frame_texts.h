#pragma once

#include <map>
#include <tuple>

#include "symbols/code/unwinder.h"

namespace zond {

// The lines of a kUserStackEvent. It remembers them, since looking up inlined functions is slow.
class FrameTexts {
 public:
  // With `by_function`, code without a symbol is shown by where its function starts, so that its samples add up.
  std::string text_of(const UnwoundStack& stack, bool by_function);

 private:
  std::map<std::tuple<uint64_t, uint64_t, bool, bool>, std::string> known_;
};

}  // namespace zond
