#pragma once

#include <type_traits>

#include "base/json_writer.h"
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
  RecordWriter& text_or_null(std::string_view value) { return value.empty() ? null() : text(value); }
  RecordWriter& boolean(bool value);
  RecordWriter& null();

  // A key that does not apply: JSON leaves it out.
  RecordWriter& omit();

  // An object or an array, which `write` gives to a JsonWriter. CSV holds it as text.
  RecordWriter& nested(const std::invocable<JsonWriter&> auto& write) {
    cell_.clear();
    JsonWriter json(is_json_ ? begin_value() : cell_);
    write(json);
    return is_json_ ? *this : text(cell_.view());
  }
  RecordWriter& texts(const std::vector<std::string>& values) {
    return nested([&](JsonWriter& json) { json.value(values); });
  }

  template <typename T>
  RecordWriter& number(T value) {
    begin_value();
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
  TextBuffer& begin_value() {
    if (is_json_) return json_.key(keys_[next_key_++]).begin_value();
    if (next_key_++ > 0) out_.put(',');
    return out_;
  }
  void put_rounded(double value);

  Output& output_;
  TextBuffer& out_;
  JsonWriter json_;
  bool is_json_;
  PaddedText opening_;
  std::vector<JsonKey> keys_;
  TextBuffer cell_;
  size_t next_key_ = 0;
};

}  // namespace zond
