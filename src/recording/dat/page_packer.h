#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/text_buffer.h"
#include "decode/page.h"

namespace zond {

// Packs one CPU's records into ring-buffer pages: the reverse of PageReader.
class PagePacker {
 public:
  explicit PagePacker(const PageLayout& layout) : layout_(layout) {}

  // False if the record is too large for a page.
  bool add(uint64_t ts_ns, ByteView record);

  // Starts a page that says that events were lost up to this time.
  void add_gap(uint64_t until_ns, std::optional<uint64_t> count);

  void close_page();

  // Hands over the pages that are complete, if there are any.
  void drain(const std::function<void(ByteView)>& take);
  size_t complete_size() const { return pages_.size(); }

 private:
  void open_page(uint64_t ts_ns);
  void put_word(uint32_t word);
  void put_header(uint32_t type, uint32_t delta);
  size_t room() const;

  PageLayout layout_;
  TextBuffer pages_;
  char* page_ = nullptr;  // the open page, in the reserve of pages_
  char* at_ = nullptr;
  uint64_t last_ts_ns_ = 0;
  bool follows_loss_ = false;
  std::optional<uint64_t> lost_count_;
};

}  // namespace zond
