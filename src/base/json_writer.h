#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text_buffer.h"

namespace zond {

// A key that is written for each event, and so is quoted only once.
class JsonKey {
 public:
  explicit JsonKey(std::string_view name);

 private:
  friend class JsonWriter;
  PaddedText text_;
};

// Writes nested JSON, and keeps track of the commas.
class JsonWriter {
 public:
  JsonWriter() : own_(std::make_unique<TextBuffer>()), out_(*own_) {}

  // Appends to `out`, and allocates nothing itself.
  explicit JsonWriter(TextBuffer& out) : out_(out) {}

  JsonWriter& open(char bracket) {
    begin_value().put(bracket);
    return need_comma(false);
  }
  JsonWriter& close(char bracket) { return put(bracket).need_comma(true); }

  // The first goes on to the next element in a new line. The second ends a line of JSON Lines.
  JsonWriter& break_line() { return open('\n'); }
  JsonWriter& end_line() { return put('\n').need_comma(false); }

  JsonWriter& key(std::string_view name) { return value(name).put(':').need_comma(false); }
  JsonWriter& key(const JsonKey& name) { return raw(name.text_).need_comma(false); }

  // A literal is trusted to need no escapes.
  template <size_t Size>
  JsonWriter& key(const char (&name)[Size]) {
    char* at = begin_value().reserve(Size + 2);
    *at = '"';
    std::memcpy(at + 1, name, Size - 1);
    out_.commit(std::copy_n("\":", 2, at + Size));
    return need_comma(false);
  }

  // A byte that is not part of valid UTF-8 becomes U+FFFD, so that every reader takes the line.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);
  JsonWriter& value(std::integral auto number) {
    if constexpr (std::same_as<decltype(number), bool>) return raw(number ? "true" : "false");
    std::is_signed_v<decltype(number)> ? begin_value().put_signed(number) : begin_value().put_unsigned(number);
    return *this;
  }
  template <typename T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  template <typename T>
  JsonWriter& value(const std::vector<T>& all) {
    open('[');
    for (const T& each : all) value(each);
    return close(']');
  }
  JsonWriter& null() { return raw("null"); }

  // As a string, such as "0x1f".
  JsonWriter& hex(uint64_t number);

  JsonWriter& member(const auto& name, const auto& content) { return key(name).value(content); }

  // A value, or members, that another JsonWriter wrote.
  JsonWriter& raw(const auto& json) {
    begin_value().put(json);
    return *this;
  }

  // For a number whose digits the caller writes.
  TextBuffer& begin_value() {
    if (std::exchange(needs_comma_, true)) out_.put(',');
    return out_;
  }

  std::string text() const { return std::string(out_.view()); }

 private:
  JsonWriter& put(char mark) {
    out_.put(mark);
    return *this;
  }
  JsonWriter& need_comma(bool is_needed) {
    needs_comma_ = is_needed;
    return *this;
  }

  std::unique_ptr<TextBuffer> own_;
  TextBuffer& out_;
  bool needs_comma_ = false;
};

}  // namespace zond
