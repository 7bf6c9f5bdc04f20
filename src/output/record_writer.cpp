#include "output/record_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"

namespace zond {

void put_csv_text(TextBuffer& out, std::string_view text) {
  // A spreadsheet would run these as formulas. The apostrophe is its own sign for "this is text".
  const bool looks_like_formula = !text.empty() && contains("=+-@\t\r", text.substr(0, 1));
  const auto is_quoted = [](char c) { return c == ',' || c == '"' || c == '\n'; };
  if (!looks_like_formula && std::ranges::none_of(text, is_quoted)) return out.put_printable(text);
  out.put(looks_like_formula ? "\"'" : "\"");
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '"' && text[i] != '\n') continue;
    out.put_printable(text.substr(start, i - start));
    out.put(text[i] == '"' ? "\"\"" : "\n");
    start = i + 1;
  }
  out.put_printable(text.substr(start));
  out.put('"');
}

RecordWriter::RecordWriter(Output& output, std::string_view type, const std::vector<std::string_view>& keys)
    : output_(output),
      out_(output.text()),
      json_(out_),
      is_json_(output.format() == Format::json),
      opening_(JsonWriter().open('{').member("type", type).text()),
      keys_(keys.begin(), keys.end()) {
  if (output.format() == Format::csv) out_.put(join(keys, ",") + "\n");
}

RecordWriter& RecordWriter::begin() {
  next_key_ = 0;
  if (is_json_) json_.raw(opening_);
  return *this;
}

void RecordWriter::end() {
  while (!is_json_ && next_key_ < keys_.size()) omit();
  is_json_ ? void(json_.close('}').end_line()) : out_.put('\n');
  output_.flush_if_full();
}

RecordWriter& RecordWriter::text(std::string_view value) {
  is_json_ ? void(json_.member(keys_[next_key_++], value)) : put_csv_text(begin_value(), value);
  return *this;
}

RecordWriter& RecordWriter::boolean(bool value) {
  return nested([&](JsonWriter& json) { json.value(value); });
}

RecordWriter& RecordWriter::null() {
  is_json_ ? void(json_.key(keys_[next_key_++]).null()) : void(begin_value());
  return *this;
}

RecordWriter& RecordWriter::omit() {
  if (!is_json_) return null();
  ++next_key_;
  return *this;
}

void RecordWriter::put_rounded(double value) { out_.put(fmt::format("{:.0f}", value)); }

}  // namespace zond
