#include "recording/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"
#include "base/out_of_memory.h"
#include "base/paths.h"

namespace zond {
namespace {

constexpr size_t kCopySize = 256 * 1024;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

Fd copy_of_stream(int fd, const std::string& name) {
  TemporaryFile copy;
  std::string block(kCopySize, '\0');
  for (;;) {
    const ssize_t got = ::read(fd, block.data(), block.size());
    if (got == 0) return copy.release();
    if (got > 0) {
      copy.append({block.data(), static_cast<size_t>(got)});
    } else if (errno != EINTR) {
      throw SystemError("cannot read " + name, errno);
    }
  }
}

// `atrace -z` prints some words, the line "TRACE:" and a zlib stream, whose two-byte header is a multiple of 31.
std::optional<uint64_t> start_of_atrace_stream(std::string_view start) {
  const size_t line = start.find("TRACE:");
  const size_t end = start.find('\n', line);
  if (end == start.npos || end > line + 8 || start.size() < end + 3 || start[end + 1] != 'x') return std::nullopt;
  return load<uint16_t>(&start[end + 1], needs_swap(true)) % 31 == 0 ? std::optional(end + 1) : std::nullopt;
}

void append_utf8(std::string& text, uint32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
  for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

}  // namespace

TemporaryFile::TemporaryFile() {
  // /tmp is often in memory, and a trace can be larger than that.
  directory_ = temporary_folder("/var/tmp");
  std::string path = directory_ + "/zond.XXXXXX";
  fd_ = Fd(::mkostemp(path.data(), O_CLOEXEC));
  if (!fd_) throw SystemError("cannot make a temporary file in " + directory_, errno, "set TMPDIR to another folder");
  ::unlink(path.c_str());
}

void TemporaryFile::append(std::string_view bytes) {
  if (const int error = try_write_all(fd_.get(), bytes))
    throw SystemError("cannot write a temporary file in " + directory_, error, "set TMPDIR to a folder with more room");
}

InputFile::InputFile(Fd fd, std::string name) : fd_(std::move(fd)), name_(std::move(name)) {
  struct stat status {};
  if (::fstat(fd_.get(), &status) != 0) throw SystemError("cannot read " + name_, errno);
  size_ = status.st_size;
}

InputFile InputFile::open(const std::string& path) {
  const std::string name = path == "-" ? "the standard input" : path;
  Fd fd = path == "-" ? Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(path, O_RDONLY);
  struct stat status {};
  if (::fstat(fd.get(), &status) != 0) throw SystemError("cannot read " + name, errno);
  // The files of tracefs are regular, but have no size.
  const bool can_seek = S_ISREG(status.st_mode) && status.st_size > 0 && ::lseek(fd.get(), 0, SEEK_CUR) == 0;
  return unwrapped(InputFile(can_seek ? std::move(fd) : copy_of_stream(fd.get(), name), name));
}

InputFile InputFile::from_bytes(std::string_view bytes, std::string name) {
  Fd fd = make_memory_file(bytes, name);
  return unwrapped(InputFile(std::move(fd), std::move(name)));
}

InputFile InputFile::unwrapped(InputFile file) {
  if (file.read_some(0, 2) == kGzipMagic) file = file.inflated(0);
  if (const auto start = start_of_atrace_stream(file.read_some(0, 256))) file = file.inflated(*start);
  const std::string mark = file.read_some(0, 2);
  if (mark == "\xff\xfe" || mark == "\xfe\xff") file = file.as_utf8(mark == "\xfe\xff");
  return file;
}

size_t InputFile::read(uint64_t offset, char* to, size_t count) const {
  count = offset < size_ ? std::min<uint64_t>(count, size_ - offset) : 0;
  size_t done = 0;
  while (done < count) {
    const ssize_t got = ::pread(fd_.get(), to + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw SystemError("cannot read " + name_, errno);
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

std::string InputFile::read_some(uint64_t offset, size_t count) const {
  std::string bytes(offset < size_ ? std::min<uint64_t>(count, size_ - offset) : 0, '\0');
  bytes.resize(read(offset, bytes.data(), bytes.size()));
  return bytes;
}

InputFile InputFile::inflated(uint64_t offset) const {
  z_stream stream{};
  if (::inflateInit2(&stream, 32 + MAX_WBITS) != Z_OK) throw_out_of_memory();  // gzip or zlib
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, ::inflateEnd);
  TemporaryFile copy;
  std::string input;
  std::string output(kCopySize, '\0');
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      input = read_some(offset, kCopySize);
      offset += input.size();
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = input.size();
    }
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = output.size();
    status = ::inflate(&stream, Z_NO_FLUSH);
    copy.append({output.data(), output.size() - stream.avail_out});
    if (status == Z_STREAM_END && read_some(offset - stream.avail_in, 2) == kGzipMagic)
      status = ::inflateReset(&stream);
  }
  InputFile plain(copy.release(), name_);
  if (status == Z_STREAM_END) return plain;
  plain.damage_ = std::string("its compressed data is ") + (status == Z_BUF_ERROR ? "cut off" : "corrupt") +
                  " at offset " + std::to_string(offset - stream.avail_in);
  if (plain.size() == 0) throw Error("cannot read " + name_ + ": " + plain.damage_);
  return plain;
}

// PowerShell saves `adb shell cat trace > file` this way.
InputFile InputFile::as_utf8(bool big_endian) const {
  TemporaryFile copy;
  uint32_t high_half = 0;
  for (uint64_t offset = 2; offset < size_; offset += kCopySize) {
    const std::string units = read_some(offset, kCopySize);
    std::string text;
    for (size_t i = 0; i + 1 < units.size(); i += 2) {
      const uint32_t unit = load<uint16_t>(&units[i], needs_swap(big_endian));
      if ((unit & 0xfc00) == 0xd800) {
        high_half = unit & 0x3ff;
      } else {
        append_utf8(text, (unit & 0xfc00) == 0xdc00 ? 0x10000 + (high_half << 10 | (unit & 0x3ff)) : unit);
      }
    }
    copy.append(text);
  }
  InputFile plain(copy.release(), name_);
  plain.damage_ = damage_;
  return plain;
}

}  // namespace zond
