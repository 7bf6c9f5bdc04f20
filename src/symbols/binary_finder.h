#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/binary.h"

namespace zond {

struct FoundBinary {
  std::shared_ptr<const Binary> binary;
  std::string probe_path;  // by which the agent reaches the very file that is run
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

 private:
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
};

// Whether a file such as "libssl.so.3" or "libc-2.28.so" is the library that a short name means.
bool is_library_named(std::string_view file, std::string_view name);

}  // namespace zond
