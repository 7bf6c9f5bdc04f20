#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace zond {

// Text that is appended again and again. Spare bytes after it allow copying in whole blocks, without a call.
class PaddedText {
 public:
  static constexpr size_t kBlock = 32;

  explicit PaddedText(std::string_view text = {}) { assign(text); }

  void assign(std::string_view text) {
    size_ = text.size();
    bytes_.assign(text).resize(size_ + kBlock);
  }
  std::string_view view() const { return {bytes_.data(), size_}; }

  // It needs room() bytes there, and returns the end of the text.
  size_t room() const { return size_ + kBlock; }
  [[gnu::always_inline]] char* write(char* at) const {
    const std::string_view text = view();
    std::memcpy(at, text.data(), kBlock);
    for (size_t done = kBlock; done < text.size(); done += kBlock) std::memcpy(at + done, text.data() + done, kBlock);
    return at + text.size();
  }

 private:
  size_t size_ = 0;
  std::string bytes_;
};

// Text under construction, for the paths that run once for each event: it allocates only to grow.
class TextBuffer {
 public:
  std::string_view view() const { return {data_.get(), size()}; }
  size_t size() const { return end_ - data_.get(); }
  void clear() { end_ = data_.get(); }
  void truncate(size_t size) { end_ = data_.get() + size; }

  // Room for `count` more bytes at the returned place; commit() says where the writing ended.
  [[gnu::always_inline]] char* reserve(size_t count) {
    if (static_cast<size_t>(limit_ - end_) <= count) [[unlikely]]
      grow(count);
    return end_;
  }
  void commit(char* end) { end_ = end; }

  [[gnu::always_inline]] void put(char c) {
    char* at = reserve(1);
    *at = c;
    end_ = at + 1;
  }
  // Inlined, so that a literal becomes a store or two.
  [[gnu::always_inline]] void put(std::string_view text) {
    if (text.empty()) return;  // It may have no address.
    end_ = static_cast<char*>(std::memcpy(reserve(text.size()), text.data(), text.size())) + text.size();
  }
  [[gnu::always_inline]] void put(const PaddedText& text) { end_ = text.write(reserve(text.room())); }
  void fill(char c, size_t count) {
    std::memset(reserve(count), c, count);
    end_ += count;
  }

  void put_unsigned(uint64_t value);
  void put_signed(int64_t value) {
    if (value < 0) put('-');
    put_unsigned(value < 0 ? 0 - static_cast<uint64_t>(value) : value);
  }
  void put_hex(uint64_t value, size_t least_digits = 1);  // at most 16

  // Right-aligned in `width` columns.
  void put_unsigned(uint64_t value, size_t width, char padding);

  // Pads the text written since `start` to `width` columns, on its right or on its left.
  void pad_right(size_t start, size_t width) { fill(' ', width > size() - start ? width - (size() - start) : 0); }
  void pad_left(size_t start, size_t width, char padding = ' ');

  // With control characters as \xNN, so that text from a trace cannot drive a terminal or forge a line.
  void put_printable(std::string_view text);
  void put_line(std::string_view text) { put_printable(text), put('\n'); }

 private:
  void grow(size_t count);

  std::unique_ptr<char[]> data_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace zond
