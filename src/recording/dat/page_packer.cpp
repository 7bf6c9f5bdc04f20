#include "recording/dat/page_packer.h"

#include <algorithm>

namespace zond {

bool PagePacker::add(uint64_t ts_ns, ByteView record) {
  constexpr uint64_t kDeltaLimit = uint64_t{1} << ring::kDeltaBits;
  const size_t words = std::max<size_t>((record.size() + 3) / 4, 1);
  const bool is_short = words <= ring::kLongestShortRecord;
  const size_t size = 4 * words + (is_short ? 4 : 8);
  if (size > layout_.page_size - layout_.data_offset) return false;

  // A page's times only go forward, so a late event starts a page of its own.
  uint64_t delta = ts_ns - last_ts_ns_;
  if (page_ == nullptr || ts_ns < last_ts_ns_ || delta >> 32 >= kDeltaLimit ||
      size + (delta < kDeltaLimit ? 0 : 8) > room()) {
    open_page(ts_ns);
    delta = 0;
  }
  if (delta >= kDeltaLimit) {
    put_header(ring::kTimeExtend, delta % kDeltaLimit);
    put_word(delta / kDeltaLimit);
    delta = 0;
  }
  put_header(is_short ? words : 0, delta);
  if (!is_short) put_word(4 * words + 4);
  store<uint32_t>(at_ + 4 * (words - 1), 0);
  record.copy(at_, record.size());
  at_ += 4 * words;
  last_ts_ns_ = ts_ns;
  return true;
}

void PagePacker::add_gap(uint64_t until_ns, std::optional<uint64_t> count) {
  open_page(until_ns);
  follows_loss_ = true;
  lost_count_ = count;
}

void PagePacker::open_page(uint64_t ts_ns) {
  close_page();
  page_ = pages_.reserve(layout_.page_size);
  std::memset(page_, 0, layout_.data_offset);
  store(page_, ts_ns, needs_swap(layout_.big_endian));
  at_ = page_ + layout_.data_offset;
  last_ts_ns_ = ts_ns;
}

void PagePacker::close_page() {
  if (page_ == nullptr) return;
  const auto store_long = [this](char* at, uint64_t value) {
    const bool swap = needs_swap(layout_.big_endian);
    layout_.long_size == 8 ? store(at, value, swap) : store<uint32_t>(at, std::min<uint64_t>(value, UINT32_MAX), swap);
  };
  char* end = page_ + layout_.page_size;
  std::memset(at_, 0, end - at_);
  const uint64_t used = at_ - page_ - layout_.data_offset;
  store_long(page_ + 8, used | (follows_loss_ ? ring::kEventsLost : 0) | (lost_count_ ? ring::kLostCountStored : 0));
  if (lost_count_) store_long(at_, *lost_count_);
  pages_.commit(end);
  page_ = nullptr;
  follows_loss_ = false;
  lost_count_.reset();
}

void PagePacker::drain(const std::function<void(ByteView)>& take) {
  if (pages_.size() == 0) return;
  take(pages_.view());
  pages_.clear();
  if (page_ == nullptr) return;
  const size_t used = at_ - page_;
  page_ = static_cast<char*>(std::memmove(pages_.reserve(layout_.page_size), page_, used));
  at_ = page_ + used;
}

size_t PagePacker::room() const { return page_ + layout_.page_size - at_ - (lost_count_ ? layout_.long_size : 0); }

void PagePacker::put_word(uint32_t word) {
  store(at_, word, needs_swap(layout_.big_endian));
  at_ += 4;
}

void PagePacker::put_header(uint32_t type, uint32_t delta) {
  put_word(layout_.big_endian ? type << ring::kDeltaBits | delta : delta << ring::kTypeBits | type);
}

}  // namespace zond
