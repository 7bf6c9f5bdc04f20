#pragma once

#include <map>

#include "decode/event_format.h"
#include "symbols/file_source.h"

namespace zond {

class Binary;
class BinaryFinder;
class Btf;
struct Architecture;

class TracepointCatalog {
 public:
  virtual ~TracepointCatalog() = default;

  // What follows the prefix in the names of a system's tracepoints. The system may be a glob.
  virtual std::vector<std::string> names(const std::string& system, std::string_view prefix) = 0;
  // For each name; nothing where there is no such tracepoint.
  virtual std::vector<std::optional<std::vector<Field>>> fields(const std::string& system,
                                                                const std::vector<std::string>& names) = 0;
};

// What resolving looks up on the target only when a probe needs it: types, binaries and debug information.
// It only reads, and it keeps what it has read.
class Sources {
 public:
  struct Settings {
    std::string machine;
    std::string release;
    std::shared_ptr<FileSource> files;
    std::shared_ptr<TracepointCatalog> tracepoints;
    std::vector<int32_t> processes;               // whose maps and root say what a binary's name means
    std::vector<std::string> kernel_debug_files;  // on this machine: a vmlinux, or modules
  };

  explicit Sources(Settings settings);
  ~Sources();

  FileSource& files() const { return *settings_.files; }
  TracepointCatalog& tracepoints() const { return *settings_.tracepoints; }

  // Throws Error for one that zond does not know.
  const Architecture& architecture() const;
  bool knows_architecture() const;

  BinaryFinder& binaries();

  // Of the kernel itself for an empty `module`. Null if there is none.
  const Btf* btf(const std::string& module);

  // The same for DWARF: the file that the user has named, or else the one that is installed.
  // Throws Error if the user's is of another build than the one that runs.
  const Binary* given_debug_info(const std::string& module);
  const Binary* any_debug_info(const std::string& module);

  bool is_loaded_module(const std::string& name) const;

 private:
  void open_given_files();
  std::string running_build_id(const std::string& module) const;
  std::vector<std::string> installed_debug_paths(const std::string& module) const;

  Settings settings_;
  std::unique_ptr<BinaryFinder> binaries_;
  std::map<std::string, std::unique_ptr<Btf>> btfs_;
  std::map<std::string, std::unique_ptr<Binary>> given_;
  std::map<std::string, std::unique_ptr<Binary>> installed_;
};

}  // namespace zond
