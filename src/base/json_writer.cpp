#include "base/json_writer.h"

#include <charconv>

#include "base/json_string.h"

namespace zond {

JsonWriter& JsonWriter::raw(std::string_view json) {
  if (needs_comma_) out_.put(',');
  out_.put(json);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_.put(bracket);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_.put(':');
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  raw("");
  put_json_string(out_, text);
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  char digits[32];
  return raw({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
}

}  // namespace zond
