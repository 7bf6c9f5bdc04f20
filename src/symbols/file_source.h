#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace zond {

class Sysroot;

// The files of the machine that is traced, by the paths that they have there. Nothing else in this folder opens one,
// so that the machine may be another than the one that zond runs on.
class FileSource {
 public:
  virtual ~FileSource() = default;

  // Nothing for what is missing or unreadable.
  virtual std::optional<std::string> read(const std::string& path) = 0;
  // See try_read_part(). The size is at most 1 MiB.
  virtual std::optional<std::string> read_part(const std::string& path, uint64_t offset, uint32_t size) = 0;
  virtual std::optional<std::string> read_link(const std::string& path) = 0;
  virtual std::vector<std::string> list(const std::string& directory) = 0;

  // A regular file on this machine with the same content, to be mapped. Closed if there is none.
  virtual Fd open(const std::string& path) = 0;

  // An unstripped copy of a binary, from somewhere else than the traced machine's own debug folders.
  virtual Fd open_debug_copy(const std::string& build_id, const std::string& path);
  void set_sysroot(std::shared_ptr<Sysroot> sysroot) { sysroot_ = std::move(sysroot); }

  // A variable of the environment that a command would get there.
  virtual std::string environment(const std::string& name) = 0;

 private:
  std::shared_ptr<Sysroot> sysroot_;
};

class LocalFiles : public FileSource {
 public:
  std::optional<std::string> read(const std::string& path) override;
  std::optional<std::string> read_part(const std::string& path, uint64_t offset, uint32_t size) override;
  std::optional<std::string> read_link(const std::string& path) override;
  std::vector<std::string> list(const std::string& directory) override;
  Fd open(const std::string& path) override;
  std::string environment(const std::string& name) override;
};

// A file as some process sees it.
struct RootedPath {
  std::string root;  // "/proc/917/root", or empty for the agent's own
  std::string path;  // absolute, within that root

  std::string full() const { return root + path; }
};

// Follows symbolic links as a process with that root would: the kernel would take an absolute one out of it.
RootedPath resolve_links(FileSource& files, const RootedPath& file);

std::string_view base_name(std::string_view path);

}  // namespace zond
