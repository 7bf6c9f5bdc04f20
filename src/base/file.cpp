#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace zond {

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

std::string Fd::read_some() {
  char chunk[65536];  // all that a pipe holds
  const ssize_t got = fd_ >= 0 ? ::read(fd_, chunk, sizeof chunk) : 0;
  if (got == 0) close();
  return {chunk, static_cast<size_t>(std::max<ssize_t>(got, 0))};
}

Fd open_file(const std::string& path, int flags, unsigned mode) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) throw SystemError("cannot open " + path, errno);
  return fd;
}

int try_read_all(int fd, std::string& content) {
  content.clear();
  char chunk[65536];
  for (;;) {
    const ssize_t got = ::read(fd, chunk, sizeof chunk);
    if (got == 0) return 0;
    if (got > 0) {
      content.append(chunk, got);
    } else if (errno != EINTR) {
      return errno;
    }
  }
}

int try_read_file(const std::string& path, std::string& content) {
  content.clear();
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? try_read_all(fd.get(), content) : errno;
}

std::string read_file(const std::string& path) {
  std::string content;
  if (const int error = try_read_file(path, content)) throw SystemError("cannot read " + path, error);
  return content;
}

int try_read_part(const std::string& path, uint64_t offset, size_t size, std::string& content) {
  content.clear();
  const Fd place(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat64 status {};
  if (!place || ::fstat64(place.get(), &status) != 0) return errno;
  if (!S_ISREG(status.st_mode)) return EINVAL;
  const Fd file(::open64(path_of(place).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return errno;
  content.resize(size);
  const ssize_t got = ::pread64(file.get(), content.data(), size, static_cast<off64_t>(offset));
  content.resize(std::max<ssize_t>(got, 0));
  return got < 0 ? errno : 0;
}

int try_write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = ::write(fd, data.data(), data.size());
    if (written > 0) {
      data.remove_prefix(written);
    } else if (written == 0) {
      return EIO;
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int try_list_directory(const std::string& path, std::vector<std::string>& names) {
  names.clear();
  DIR* directory = ::opendir(path.c_str());
  if (directory == nullptr) return errno;
  while (const dirent* entry = ::readdir(directory)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(directory);
  std::sort(names.begin(), names.end());
  return 0;
}

Fd make_memory_file(std::string_view content, const std::string& what) {
  Fd file(::memfd_create("zond", MFD_CLOEXEC));
  if (const int error = file ? try_write_all(file.get(), content) : errno)
    throw SystemError("cannot hold " + what, error);
  return file;
}

std::string path_of(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

std::pair<Fd, Fd> make_pipe() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw SystemError("cannot make a pipe", errno);
  return {Fd(ends[0]), Fd(ends[1])};
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

void set_nonblocking(int fd) { ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace zond
