#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace zond {

// The shape of the ring buffer's pages on the machine that wrote them.
struct PageLayout {
  bool big_endian = false;
  uint32_t long_size = 8;  // of the kernel, which is also the size of a page's `commit` word
  uint32_t data_offset = 16;
  uint32_t page_size = 4096;

  // From the text of events/header_page. Throws Error.
  static PageLayout parse(std::string_view header_page, bool big_endian);
};

// The ring buffer's record header: 5 bits of type or length, and 27 of time since the record before.
namespace ring {
constexpr uint32_t kTypeBits = 5;
constexpr uint32_t kDeltaBits = 27;
constexpr uint32_t kLongestShortRecord = 28;  // in words; type 0 has its length in the next word
constexpr uint32_t kPadding = 29;
constexpr uint32_t kTimeExtend = 30;
constexpr uint32_t kTimeStamp = 31;
constexpr uint64_t kEventsLost = 1U << 31;
constexpr uint64_t kLostCountStored = 1U << 30;
}  // namespace ring

// Walks the records of one page. It never reads outside `page`, whatever is in it.
class PageReader {
 public:
  PageReader() = default;
  PageReader(ByteView page, const PageLayout& layout);

  // Whether the kernel overwrote events just before this page, and how many if it had room to say.
  bool follows_loss() const { return follows_loss_; }
  std::optional<uint64_t> lost_count() const { return lost_count_; }

  // Moves to the next record. After false, damaged() tells a bad page from a finished one.
  bool next();
  bool damaged() const { return damaged_; }

  uint64_t timestamp() const { return timestamp_; }
  ByteView record() const { return record_; }

 private:
  bool fail() {
    damaged_ = true;
    at_ = end_;
    return false;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  uint64_t timestamp_ = 0;
  ByteView record_;
  std::optional<uint64_t> lost_count_;
  bool big_endian_ = false;
  bool follows_loss_ = false;
  bool damaged_ = false;
};

inline bool PageReader::next() {
  const bool swap = needs_swap(big_endian_);
  while (end_ - at_ >= 4) {
    const auto header = load<uint32_t>(at_, swap);
    const uint32_t type = big_endian_ ? header >> ring::kDeltaBits : header & ((1U << ring::kTypeBits) - 1);
    const uint32_t delta = big_endian_ ? header & ((1U << ring::kDeltaBits) - 1) : header >> ring::kTypeBits;
    const size_t left = end_ - at_ - 4;

    if (type >= 1 && type <= ring::kLongestShortRecord) [[likely]] {
      if (4 * type > left) return fail();
      record_ = {at_ + 4, 4 * type};
      at_ += 4 + 4 * type;
      timestamp_ += delta;
      return true;
    }
    if (type == ring::kPadding && delta == 0) break;  // The rest of the page is unused.
    if (left < 4) return fail();

    const auto word = load<uint32_t>(at_ + 4, swap);
    if (type == ring::kTimeExtend || type == ring::kTimeStamp) {
      // An absolute stamp holds only the low 59 bits of the clock.
      const uint64_t base = type == ring::kTimeExtend ? timestamp_ : timestamp_ >> 59 << 59;
      timestamp_ = base + (uint64_t{word} << ring::kDeltaBits) + delta;
      at_ += 8;
      continue;
    }
    if (word < 4 || word > left) return fail();
    record_ = {at_ + 8, word - 4};
    at_ += 4 + word;
    if (type == ring::kPadding) continue;  // A discarded event. The kernel's reader ignores its delta too.
    timestamp_ += delta;
    return true;
  }
  at_ = end_;
  return false;
}

}  // namespace zond
