#include "symbols/elf/memory_map.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace zond {

void Mapping::set_path(std::string_view text) {
  constexpr std::string_view kDeleted = " (deleted)";
  is_deleted = text.ends_with(kDeleted);
  path = text.substr(0, text.size() - (is_deleted ? kDeleted.size() : 0));
}

std::string Mapping::proc_path(int32_t pid) const {
  return fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, start, end);
}

std::vector<Mapping> parse_memory_map(std::string_view text) {
  std::vector<Mapping> mappings;
  for (std::string_view line : split(text, '\n')) {
    const auto hex = [&](char end) { return parse_number(take_until(line, end), 16).value_or(0); };
    Mapping mapping{.start = hex('-'), .end = hex(' ')};
    if (!contains(take_until(line, ' '), "x")) continue;
    mapping.file_offset = hex(' ');
    take_until(line, ' ');  // the device
    take_until(line, ' ');  // the inode
    mapping.set_path(trim(line));
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::string process_root(int32_t pid) { return fmt::format("/proc/{}/root", pid); }

}  // namespace zond
