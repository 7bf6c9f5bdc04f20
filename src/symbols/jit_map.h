#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace zond {

// The names that a compiler in a process gives its code, in /tmp/perf-PID.map: "START SIZE NAME", in hexadecimal.
class JitMap {
 public:
  static constexpr size_t kLongestName = 1024;
  static constexpr uint64_t kLargestFile = 256 << 20;

  struct Function {
    uint64_t start = 0;
    uint64_t end = 0;
    std::string name;
  };

  // Takes the file from offset() on. Later lines replace the code that they overlap.
  void add_text(std::string_view text);
  // The last line is read again until it has its newline.
  uint64_t offset() const { return offset_; }

  const Function* find(uint64_t address) const;

 private:
  void add_line(std::string_view line);

  std::map<uint64_t, Function> by_end_;
  uint64_t offset_ = 0;
};

}  // namespace zond
