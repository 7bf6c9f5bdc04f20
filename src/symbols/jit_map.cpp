#include "symbols/jit_map.h"

#include "base/strings.h"

namespace zond {

void JitMap::add_text(std::string_view text) {
  const bool is_start = offset_ == 0;
  offset_ += text.rfind('\n') + 1;
  if (is_start) take_prefix(text, "\xef\xbb\xbf");
  while (!text.empty()) add_line(take_until(text, '\n'));
}

void JitMap::add_line(std::string_view line) {
  const auto take_number = [&] {
    line = trim(line);
    std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(word.size());
    take_prefix(word, "0x");
    return parse_number(word, 16);
  };
  const auto start = take_number();
  const auto size = take_number();
  if (!start || !size || *start + *size <= *start || trim(line).empty()) return;
  const uint64_t end = *start + *size;
  for (auto old = by_end_.upper_bound(*start); old != by_end_.end() && old->second.start < end;)
    old = by_end_.erase(old);
  by_end_[end] = {*start, end, std::string(trim(line).substr(0, kLongestName))};
}

const JitMap::Function* JitMap::find(uint64_t address) const {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
}

}  // namespace zond
