#include "base/text_buffer.h"

#include <algorithm>

#include "base/digits.h"
#include "base/unicode.h"

namespace zond {
namespace {

// Whether all are from ' ' to '~'.
bool is_printable_ascii(uint64_t bytes) {
  return (((bytes - ' ' * kEveryByte) | (bytes + kEveryByte) | bytes) & 0x80 * kEveryByte) == 0;
}

}  // namespace

void TextBuffer::put_unsigned(uint64_t value) { end_ = write_unsigned(reserve(kDigitsRoom), value); }

void TextBuffer::put_hex(uint64_t value, size_t least_digits) {
  end_ = write_hex(reserve(kDigitsRoom), value, least_digits);
}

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
  // Eight bytes at a time while they are harmless. The last word overlaps the one before.
  for (size_t done = 0; text.size() >= 8; done = std::min(done + 8, text.size() - 8)) {
    const auto word = load<uint64_t>(text.data() + done);
    if (!is_printable_ascii(word)) break;
    store(at + done, word);
    if (done == text.size() - 8) return commit(at + text.size());
  }
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte >= ' ' && byte < 0x7f) || byte == '\t') {
      *at++ = text[i];
      continue;
    }
    if (const auto character = first_character(text.substr(i)); character && character->is_printable()) {
      at += text.copy(at, character->length, i);
      i += character->length - 1;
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
