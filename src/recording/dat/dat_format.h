#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"
#include "recording/input_file.h"

// The building blocks of trace.dat: see trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
namespace zond::dat {

constexpr std::string_view kMagic = "\x17\x08\x44tracing";
constexpr std::string_view kOptionsLabel{"options  \0", 10};
constexpr std::string_view kLatencyLabel{"latency  \0", 10};
constexpr std::string_view kFlyrecordLabel{"flyrecord\0", 10};
constexpr size_t kSectionHeaderSize = 16;
constexpr uint16_t kCompressedFlag = 1;

// Of options, and of the sections that they point at.
enum Id : uint16_t {
  kDone = 0,
  kOptions = 0,
  kDate = 1,
  kCpuStat = 2,
  kBuffer = 3,
  kTraceClock = 4,
  kUname = 5,
  kOffset = 7,
  kCpuCount = 8,
  kVersion = 9,
  kTimeShift = 12,
  kTscToNanoseconds = 14,
  kStrings = 15,
  kHeaderInfo = 16,
  kFtraceEvents = 17,
  kEventFormats = 18,
  kKallsyms = 19,
  kPrintk = 20,
  kCmdlines = 21,
  kBufferText = 22,
  kLastBoot = 24,
  kModules = 25,
  kZondNotes = 0x7a64,  // in spools, and in the trace.dat of earlier zonds: trace-cmd warns of an option that it lacks
};

// The notes follow this in the option that names the file's writer. Other readers stop at the NUL.
constexpr std::string_view kZondAsWriter{"zond\0", 5};

// In the order in which version 6 holds them.
constexpr Id kMetadataSections[] = {kHeaderInfo, kFtraceEvents, kEventFormats, kKallsyms, kPrintk, kCmdlines};

// The file is cut off or corrupt. Reads "WHAT at offset N".
class Damage : public Error {
 public:
  Damage(const std::string& what, uint64_t offset) : Error(what + " at offset " + std::to_string(offset)) {}
};

// Reads numbers and strings in turn, from a file or from a piece of one. Every size is checked against what is left
// before anything is allocated. Throws Damage.
class Reader {
 public:
  Reader(const InputFile& file, uint64_t offset, bool big_endian)
      : file_(&file), at_(offset), end_(file.size()), swap_(needs_swap(big_endian)) {}
  Reader(ByteView bytes, uint64_t offset_in_file, bool big_endian)
      : bytes_(bytes), origin_(offset_in_file), end_(bytes.size()), swap_(needs_swap(big_endian)) {}

  uint64_t offset() const { return file_ != nullptr ? at_ : origin_; }
  uint64_t left() const { return at_ < end_ ? end_ - at_ : 0; }

  std::string bytes(uint64_t count);
  std::string string();  // up to a NUL
  void skip(uint64_t count);

  template <typename T>
  T number() {
    return load<T>(bytes(sizeof(T)).data(), swap_);
  }

  // Bytes that follow their own count.
  template <typename Size>
  std::string sized() {
    return bytes(number<Size>());
  }

 private:
  std::string peek(uint64_t count) const;

  const InputFile* file_ = nullptr;
  ByteView bytes_;
  uint64_t origin_ = 0;
  uint64_t at_ = 0;
  uint64_t end_ = 0;
  bool swap_;
};

class Writer {
 public:
  explicit Writer(bool big_endian) : swap_(needs_swap(big_endian)) {}

  const std::string& content() const { return content_; }
  size_t size() const { return content_.size(); }

  Writer& bytes(ByteView bytes) {
    content_ += bytes;
    return *this;
  }
  Writer& string(std::string_view text) { return bytes(text.substr(0, text.find('\0'))).number<uint8_t>(0); }

  template <typename T>
  Writer& number(uint64_t value) {
    char stored[sizeof(T)];
    store(stored, static_cast<T>(value), swap_);
    return bytes({stored, sizeof stored});
  }

  template <typename Size>
  Writer& sized(ByteView content) {
    return number<Size>(content.size()).bytes(content);
  }

 private:
  std::string content_;
  bool swap_;
};

}  // namespace zond::dat
