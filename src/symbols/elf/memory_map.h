#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

// Code that a process has mapped.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  std::string path;      // within the process's root, or a name such as "[vdso]"
  std::string build_id;  // where the kernel has given it
  bool is_deleted = false;

  // From the kernel's text, which marks a file that has been deleted.
  void set_path(std::string_view text);

  // The file under /proc that leads to what is mapped, even if another has taken its path.
  std::string proc_path(int32_t pid) const;
};

// The executable mappings in the text of /proc/PID/maps.
std::vector<Mapping> parse_memory_map(std::string_view text);

std::string process_root(int32_t pid);

}  // namespace zond
