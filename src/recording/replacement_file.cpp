#include "recording/replacement_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/units.h"

namespace zond {

ReplacementFile::ReplacementFile(const std::string& path) : path_(path) {
  char resolved[PATH_MAX];
  struct stat old {};
  const bool exists = ::realpath(path.c_str(), resolved) != nullptr && ::stat(resolved, &old) == 0;
  if (exists) path_ = resolved;  // A symbolic link stays one.
  if (exists && ::access(resolved, W_OK) != 0) throw SystemError("cannot write " + path, errno);

  // A file without a name leaves nothing behind, whatever ends the process. Not every file system has them.
  const std::string directory = path_.substr(0, path_.rfind('/') + 1);
  temporary_path_ = directory + ".zond." + std::to_string(::getpid()) + "." + std::to_string(monotonic_ns());
  if (file_exists("/proc/self/fd")) fd_ = Fd(::open((directory + ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (!fd_) fd_ = Fd(::open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  if (!fd_) throw SystemError("cannot write " + path, errno);
  if (exists) {
    // Only root may give a file away; for anybody else the new one is simply theirs.
    [[maybe_unused]] const int ignored = ::fchown(fd(), old.st_uid, old.st_gid);
    ::fchmod(fd(), old.st_mode & 0777);
  }
}

ReplacementFile::~ReplacementFile() { ::unlink(temporary_path_.c_str()); }

void ReplacementFile::put_in_place() {
  const std::string self = path_of(fd_);
  const bool has_name = file_exists(temporary_path_) ||
                        ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!has_name || ::rename(temporary_path_.c_str(), path_.c_str()) != 0)
    throw SystemError("cannot write " + path_, errno);
}

}  // namespace zond
