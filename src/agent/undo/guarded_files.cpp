#include "agent/undo/guarded_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>

namespace zond::agent {

int GuardedFiles::add(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // The usual SIGIO would kill the agent. SIGCHLD only wakes it.
  if (!file || ::fcntl(file.get(), F_SETSIG, SIGCHLD) != 0 || ::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0)
    return errno;
  leases_[path] = std::move(file);
  return 0;
}

std::vector<std::string> GuardedFiles::with_waiting_writer() const {
  std::vector<std::string> paths;
  for (const auto& [path, file] : leases_) {
    if (::fcntl(file.get(), F_GETLEASE) == F_UNLCK) paths.push_back(path);
  }
  return paths;
}

std::vector<std::string> GuardedFiles::replaced() const {
  std::vector<std::string> paths;
  for (const auto& [path, file] : leases_) {
    struct stat probed {};
    struct stat present {};
    if (::fstat(file.get(), &probed) == 0 && ::stat(path.c_str(), &present) == 0 && probed.st_ino != present.st_ino)
      paths.push_back(path);
  }
  return paths;
}

}  // namespace zond::agent
