#include "output/record_writer.h"

#include <fmt/core.h>

#include "base/json_string.h"
#include "base/strings.h"

namespace zond {

void put_csv_text(TextBuffer& out, std::string_view text) {
  // A spreadsheet would run these as formulas. The apostrophe is its own sign for "this is text".
  const bool looks_like_formula = !text.empty() && contains("=+-@\t\r", text.substr(0, 1));
  const auto is_quoted = [](char c) { return c == ',' || c == '"' || c == '\n'; };
  if (!looks_like_formula && std::none_of(text.begin(), text.end(), is_quoted)) return out.put_printable(text);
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
    : output_(output), out_(output.text()), is_json_(output.format() == Format::json) {
  if (is_json_) opening_.assign(fmt::format(R"({{"type":"{}")", type));
  for (const std::string_view key : keys) {
    keys_.emplace_back(is_json_ ? fmt::format(R"(,"{}":)", key) : keys_.empty() ? "" : ",");
  }
  if (output.format() == Format::csv) out_.put(join(keys, ",") + "\n");
}

RecordWriter& RecordWriter::begin() {
  next_key_ = 0;
  out_.put(opening_);
  return *this;
}

void RecordWriter::end() {
  while (next_key_ < keys_.size()) omit();
  out_.put(is_json_ ? "}\n" : "\n");
  output_.flush_if_full();
}

RecordWriter& RecordWriter::text(std::string_view value) {
  put_key();
  (is_json_ ? put_json_string : put_csv_text)(out_, value);
  return *this;
}

RecordWriter& RecordWriter::boolean(bool value) { return nested(value ? "true" : "false"); }

RecordWriter& RecordWriter::null() { return nested(is_json_ ? "null" : ""); }

RecordWriter& RecordWriter::omit() {
  if (!is_json_) return null();
  ++next_key_;
  return *this;
}

RecordWriter& RecordWriter::nested(std::string_view json) {
  put_key();
  if (is_json_) {
    out_.put(json);
  } else {
    put_csv_text(out_, json);
  }
  return *this;
}

void RecordWriter::put_rounded(double value) { out_.put(fmt::format("{:.0f}", value)); }

}  // namespace zond
