#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/elf/binary.h"

namespace zond {

struct FoundBinary {
  std::shared_ptr<const Binary> binary;
  std::string probe_path;  // by which the agent reaches the very file that is run

  bool operator==(const FoundBinary&) const = default;
};

// Finds programs and libraries as a user names them: by path, in PATH, or as "libc".
class BinaryFinder {
 public:
  // A name is looked for first among what `processes` have mapped, and in their root.
  BinaryFinder(FileSource& files, const Architecture& architecture, std::vector<int32_t> processes)
      : files_(files), architecture_(architecture), processes_(std::move(processes)) {}

  // Several if the processes have different files of that name. Throws Error if what it finds cannot be probed.
  const std::vector<FoundBinary>& find(const std::string& name);

  // The same, and an Error if there is none.
  const std::vector<FoundBinary>& require(const std::string& name);

  // A binary and the libraries that it loads, in the order in which the dynamic linker looks for a symbol.
  // It stops when `is_enough` holds for one. Libraries that cannot be found or read are passed over.
  void for_each_loaded(const FoundBinary& binary, const std::function<bool(const FoundBinary&)>& is_enough);

  struct Definition {
    FoundBinary file;
    ElfSymbol symbol;
  };

  // What the dynamic linker may bind a function that `user` imports to: by itself, in `program` if that is not empty,
  // and in each of the processes.
  std::vector<Definition> definitions_of(std::string_view function, const FoundBinary& user,
                                         const std::string& program);

  // The binaries that may hold the unwinder and the C library that `user` runs with.
  std::vector<FoundBinary> runtime_of(const FoundBinary& user, const std::string& program);

 private:
  std::optional<int32_t> process_of(const FoundBinary& binary) const;
  std::optional<FoundBinary> find_needed(const std::string& name, const FoundBinary& user);
  std::vector<FoundBinary> programs_beside(const FoundBinary& user, const std::string& program);
  std::optional<FoundBinary> find_for(const std::string& name, std::optional<int32_t> process);
  std::optional<FoundBinary> find_mapped(const std::string& name, int32_t process);
  std::optional<FoundBinary> find_in_folders(const std::string& name, std::optional<int32_t> process);
  std::optional<FoundBinary> open(const RootedPath& path, const std::string& probe_path = {});
  std::vector<std::string> library_paths(const std::string& name, const std::string& root,
                                         std::optional<int32_t> process);
  std::string variable_of(const std::string& name, std::optional<int32_t> process);

  FileSource& files_;
  const Architecture& architecture_;
  std::vector<int32_t> processes_;
  std::map<std::string, std::vector<FoundBinary>> found_;
  std::vector<FoundBinary> opened_;  // so that a file is one Binary by whatever path
  std::map<std::pair<const Binary*, std::string>, std::optional<FoundBinary>> needed_;
};

// Whether a file such as "libssl.so.3" or "libc-2.28.so" is the library that a short name means.
bool is_library_named(std::string_view file, std::string_view name);

}  // namespace zond
