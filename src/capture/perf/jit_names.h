#pragma once

#include "symbols/file_source.h"
#include "symbols/jit_map.h"

namespace zond {

// Follows one process's JitMap as it grows.
class JitNames {
 public:
  JitNames(FileSource& files, int32_t process);

  const JitMap::Function* find(uint64_t address);

 private:
  void read_on();

  FileSource& files_;
  std::vector<std::string> paths_;
  JitMap map_;
  uint64_t next_look_ns_ = 0;
};

}  // namespace zond
