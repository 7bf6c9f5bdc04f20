#include "decode/kernel_strings.h"

#include "base/strings.h"

namespace zond {
namespace {

// The kernel escapes only these three, and leaves a backslash as it is.
std::string unescape_printk_format(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (take_prefix(text, "\\n")) {
      plain += '\n';
    } else if (take_prefix(text, "\\t")) {
      plain += '\t';
    } else {
      if (text.starts_with("\\\"")) text.remove_prefix(1);
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace

// Each line is: 0xffffffff82a1c3d0 : "text"
KernelStrings::KernelStrings(std::string printk_formats) : text_(std::move(printk_formats)) {
  for (std::string_view line : split(text_, '\n')) {
    if (!take_prefix(line, "0x")) continue;
    const std::optional<uint64_t> address = parse_number(take_until(line, ' '), 16);
    if (!address || !take_prefix(line, ": \"") || !line.ends_with('"')) continue;
    line.remove_suffix(1);
    strings_.emplace(*address, unescape_printk_format(line));
  }
}

}  // namespace zond
