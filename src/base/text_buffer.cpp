#include "base/text_buffer.h"

#include <algorithm>

namespace zond {

void TextBuffer::put_unsigned(uint64_t value, size_t width, char padding) {
  const size_t start = size();
  put_unsigned(value);
  pad_left(start, width, padding);
}

void TextBuffer::pad_left(size_t start, size_t width, char padding) {
  const size_t length = size() - start;
  if (length >= width) return;
  const size_t missing = width - length;
  char* text = reserve(missing) - length;
  std::memmove(text + missing, text, length);
  std::memset(text, padding, missing);
  end_ += missing;
}

void TextBuffer::put_printable(std::string_view text) {
  char* at = reserve(4 * text.size());
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte >= ' ' && byte != 0x7f) || c == '\t') {
      *at++ = c;
      continue;
    }
    *at++ = '\\';
    *at++ = 'x';
    *at++ = "0123456789abcdef"[byte >> 4];
    *at++ = "0123456789abcdef"[byte & 15];
  }
  end_ = at;
}

void TextBuffer::grow(size_t count) {
  const size_t used = size();
  const size_t capacity = std::max<size_t>(256, 2 * (used + count));
  auto grown = std::make_unique_for_overwrite<char[]>(capacity);
  view().copy(grown.get(), used);
  data_ = std::move(grown);
  end_ = data_.get() + used;
  limit_ = data_.get() + capacity;
}

}  // namespace zond
