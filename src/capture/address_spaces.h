#pragma once

#include <map>

#include "capture/perf_records.h"
#include "symbols/code/unwinder.h"

namespace zond {

// What each process has mapped, as time goes on. It outlives the processes, so that theirs can be unwound afterwards.
class AddressSpaces {
 public:
  // `known` are files that are open already, and that may be out of reach once their container has ended.
  AddressSpaces(FileSource& files, const std::vector<std::shared_ptr<const Binary>>& known);

  // For a process that existed before the records began.
  void read_from_proc(int32_t process);

  // Call it in time order.
  void apply(const PerfRecord& record);

  CodeAddress locate(int32_t process, uint64_t address);

 private:
  struct Region {
    Mapping mapping;
    std::optional<std::shared_ptr<const Binary>> binary;  // once it has been looked for
  };
  struct Space {
    std::map<uint64_t, Region> regions;  // by start
    std::vector<int32_t> ancestors;      // nearest first: they are likely to have the same root, and to live longer
  };

  static void add(Space& space, const Mapping& mapping);
  std::shared_ptr<const Binary> open(int32_t process, const Space& space, const Mapping& mapping);

  FileSource& files_;
  std::unordered_map<int32_t, Space> spaces_;
  std::map<std::string, std::shared_ptr<const Binary>> binaries_;  // by build id, or else by path and size
};

}  // namespace zond
