#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "output/output.h"

namespace zond {

// As one cell, which a spreadsheet will not take for a formula.
void put_csv_text(TextBuffer& out, std::string_view text);

// Writes results of one type as JSON Lines or as a CSV table. Values are given in the order of the keys.
class RecordWriter {
 public:
  // For CSV, this writes the header.
  RecordWriter(Output& output, std::string_view type, const std::vector<std::string_view>& keys);

  RecordWriter& begin();
  void end();

  RecordWriter& text(std::string_view value);
  RecordWriter& boolean(bool value);
  RecordWriter& null();

  // A key that does not apply: JSON leaves it out.
  RecordWriter& omit();

  // An object or array, already in JSON. CSV holds it as text.
  RecordWriter& nested(std::string_view json);

  template <typename T>
  RecordWriter& number(T value) {
    put_key();
    if constexpr (std::is_floating_point_v<T>) {
      put_rounded(value);
    } else if constexpr (std::is_signed_v<T>) {
      out_.put_signed(value);
    } else {
      out_.put_unsigned(value);
    }
    return *this;
  }

  template <typename T>
  RecordWriter& number(const std::optional<T>& value) {
    return value ? number(*value) : null();
  }

 private:
  void put_key() { out_.put(keys_[next_key_++]); }
  void put_rounded(double value);

  Output& output_;
  TextBuffer& out_;
  bool is_json_;
  PaddedText opening_;
  std::vector<PaddedText> keys_;  // all that stands before each value
  size_t next_key_ = 0;
};

}  // namespace zond
