#include "symbols/kernel/proc_stack.h"

#include <unordered_map>

#include "base/strings.h"

namespace zond {
namespace {

// "[<0>] vfs_read+0x29b/0x360"
void for_each_listed_frame(std::string_view text, const auto& take) {
  for (std::string_view line : split(text, '\n')) {
    take_until(line, ' ');
    const std::string_view name = take_until(line, '+');
    take_prefix(line, "0x");
    take(name, parse_number(take_until(line, '/'), 16).value_or(0));
  }
}

}  // namespace

std::vector<std::vector<uint64_t>> parse_proc_stacks(const std::vector<std::string_view>& texts,
                                                     const KernelSymbols& symbols) {
  std::unordered_map<std::string_view, uint64_t> starts;
  for (const std::string_view text : texts) for_each_listed_frame(text, [&](auto name, uint64_t) { starts[name] = 0; });
  for (const KernelSymbol& symbol : symbols.all()) {
    if (const auto start = starts.find(symbol.name); start != starts.end() && start->second == 0)
      start->second = symbol.address;
  }
  return each_of(texts, [&](std::string_view text) {
    std::vector<uint64_t> addresses;
    for_each_listed_frame(
        text, [&](auto name, uint64_t offset) { addresses.push_back(starts[name] != 0 ? starts[name] + offset : 0); });
    return addresses;
  });
}

}  // namespace zond
