#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zond {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();
  // For a pipe: what one read gives. It closes this at the end.
  std::string read_some();

 private:
  int fd_ = -1;
};

// All of these throw SystemError, but for those named try_, which return errno (0 for success).
Fd open_file(const std::string& path, int flags, unsigned mode = 0600);
int try_read_all(int fd, std::string& content);
int try_read_file(const std::string& path, std::string& content);
std::string read_file(const std::string& path);
// Less than `size` at the end. Only of a regular file that is not behind a link, since anyone may have put it there.
int try_read_part(const std::string& path, uint64_t offset, size_t size, std::string& content);
int try_write_all(int fd, std::string_view data);

// The names in a directory, sorted, without "." and "..".
int try_list_directory(const std::string& path, std::vector<std::string>& names);

// A file in memory, with no name and its position at its end. `what` is for the error.
Fd make_memory_file(std::string_view content, const std::string& what);

// A path that opens the same file, in this process.
std::string path_of(const Fd& file);

// The end to read, then the end to write.
std::pair<Fd, Fd> make_pipe();

bool file_exists(const std::string& path);
void set_nonblocking(int fd);

}  // namespace zond
