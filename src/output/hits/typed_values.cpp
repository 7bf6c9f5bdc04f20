#include "output/hits/typed_values.h"

#include <cmath>

#include "decode/forms/forms.h"

namespace zond {
namespace {

using ValueKind = ValueStyle::Kind;

bool is_left_to_format(const TypedValue& value, ByteView record) {
  return value.style().kind == ValueKind::as_fetched && value.field() != nullptr && value.is_known(record);
}

bool is_shown_by_form(const TypedValue& value) { return value.form() != nullptr && value.form()->network_bytes == 0; }

void put_real(TextBuffer& out, double real, const ValueStyle& style) {
  constexpr size_t kLongest = 32;
  char* at = out.reserve(kLongest);
  out.commit(style.bits == 32 ? std::to_chars(at, at + kLongest, static_cast<float>(real)).ptr
                              : std::to_chars(at, at + kLongest, real).ptr);
}

void put_decimal(TextBuffer& out, uint64_t number, const ValueStyle& style) {
  style.is_signed ? out.put_signed(static_cast<int64_t>(number)) : out.put_unsigned(number);
}

void put_quoted_text(TextBuffer& out, const TypedValue& value, ByteView record) {
  const auto text = value.text(record);
  if (!text) return out.put(value.address(record) == 0 ? "NULL" : "?");
  out.put('"');
  out.put_printable(*text);
  out.put(value.is_cut(record) ? "\"..." : "\"");
}

void put_typed_number(TextBuffer& out, uint64_t number, const ValueStyle& style) {
  if (const std::string name = style.name_of(number); !name.empty()) return out.put_printable(name);
  if (style.kind == ValueKind::boolean && number <= 1) return out.put(number == 1 ? "true" : "false");
  if (style.kind != ValueKind::pointer && !style.is_hex) return put_decimal(out, number, style);
  out.put("0x");
  out.put_hex(ValueStyle{.bits = style.bits}.number(number));
}

}  // namespace

bool put_typed_text(TextBuffer& out, const TypedValue& value, ByteView record, const TraceInfo& info,
                    TextBuffer& scratch) {
  if (is_left_to_format(value, record)) return false;
  const ValueStyle& style = value.style();
  if (is_shown_by_form(value)) {
    scratch.clear();
    value.show(scratch, record, info) ? out.put_printable(scratch.view())
                                      : out.put(value.address(record) == 0 ? "NULL" : "?");
  } else if (style.kind == ValueKind::text) {
    put_quoted_text(out, value, record);
  } else if (style.kind == ValueKind::floating) {
    const auto real = value.real_number(record);
    real ? put_real(out, *real, style) : out.put('?');
  } else {
    const auto number = value.number(record);
    number ? put_typed_number(out, *number, style) : out.put('?');
  }
  return true;
}

bool put_typed_json(JsonWriter& json, const TypedValue& value, ByteView record, const TraceInfo& info,
                    TextBuffer& scratch) {
  if (is_left_to_format(value, record)) return false;
  const ValueStyle& style = value.style();
  if (value.value().form.name == "strings" && value.is_known(record)) {
    json.value(strings_in(value, record).texts);
  } else if (is_shown_by_form(value)) {
    scratch.clear();
    value.show(scratch, record, info) ? json.value(scratch.view()) : json.null();
  } else if (style.kind == ValueKind::text) {
    json.value(value.text(record));
  } else if (style.kind == ValueKind::floating) {
    const double real = value.real_number(record).value_or(NAN);
    std::isfinite(real) ? put_real(json.begin_value(), real, style) : void(json.null());
  } else if (const auto number = value.number(record); !number) {
    json.null();
  } else {
    style.kind == ValueKind::pointer ? void(json.hex(*number)) : put_decimal(json.begin_value(), *number, style);
  }
  return true;
}

}  // namespace zond
