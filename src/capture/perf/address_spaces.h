#pragma once

#include <map>

#include "capture/perf/jit_names.h"
#include "capture/perf/perf_records.h"
#include "symbols/code/unwinder.h"

namespace zond {

// What each process has mapped, as time goes on. It outlives the processes, so that theirs can be unwound afterwards.
class AddressSpaces {
 public:
  // `known` are files that are open already, and that may be out of reach once their container has ended.
  AddressSpaces(FileSource& files, const std::vector<std::shared_ptr<const Binary>>& known);

  // For a process that existed before the records began, from the text of its /proc/PID/maps.
  void add_listed(int32_t process, std::string_view maps);

  // Call it before locating a thread's addresses. It asks /proc where the records do not suffice.
  void meet(int32_t process, int32_t thread);

  // Opens them now, for records that are applied later. False if they are too many, or if it has code without a file,
  // whose names may change.
  bool keep_files_of(int32_t process, int32_t thread);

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
    int32_t thread = 0;                  // that was last seen alive: the first may end before the others
    bool may_lack_mappings = true;
    std::shared_ptr<JitNames> jit_names;
  };

  static void add(Space& space, const Mapping& mapping);
  std::shared_ptr<const Binary> open(const Space& space, const Mapping& mapping);
  std::shared_ptr<const Binary> kept_file(int32_t process, const Mapping& mapping) const;
  std::shared_ptr<const Binary> open_vdso(const Mapping& mapping);

  FileSource& files_;
  std::unordered_map<int32_t, Space> spaces_;
  std::map<std::string, std::shared_ptr<const Binary>> binaries_;  // by build id, or else by path and size
  std::unordered_map<int32_t, std::map<std::string, std::shared_ptr<const Binary>>> kept_;  // by process and path
  std::optional<std::shared_ptr<const Binary>> vdso_;
};

}  // namespace zond
