#include "decode/typed_value.h"

#include <algorithm>
#include <bit>

#include "base/strings.h"
#include "decode/forms/forms.h"

namespace zond {

namespace {

const Field kAppended{.name = kAppendedField, .shape = Field::Shape::string, .storage = Field::Storage::appended};

}  // namespace

bool is_plausible_pointer(const Field& field, ByteView record) {
  const int64_t pointer = sign_extend(field.integer(record), field.size);
  return pointer >= 4096 || pointer < -4095;
}

TypedValue::TypedValue(const ProbeValue& value, const EventFormat& format)
    : value_(&value),
      form_(find_form(value.form.name)),
      result_(format.find(value.form.result_field)),
      parts_(each_of(value.form.parts, [&](const std::string& name) { return format.find(name); })),
      field_(value.field == kAppendedField ? &kAppended : format.find(value.field)),
      length_(format.find(value.length_field)),
      high_(format.find(value.high_field)) {
  for (const std::string& name : value.guards) {
    if (const Field* guard = format.find(name)) guards_.push_back(guard);
  }
}

bool TypedValue::is_known(ByteView record) const {
  if (style().kind == ValueStyle::Kind::unknown || (field_ == nullptr && !value_->field.empty())) return false;
  if (field_ != nullptr && !field_->is_in(record)) return false;
  if (result_ != nullptr && (!result_->is_in(record) || sign_extend(result_->integer(record), result_->size) < 0))
    return false;
  return std::ranges::all_of(guards_, [&](const Field* guard) { return is_plausible_pointer(*guard, record); });
}

std::optional<uint64_t> TypedValue::number(ByteView record) const {
  if (!is_known(record)) return std::nullopt;
  const uint64_t low = field_ != nullptr ? field_->integer(record) : 0;
  return number_of(high_ != nullptr ? low | high_->integer(record) << 32 : low);
}

uint64_t TypedValue::number_of(uint64_t fetched) const {
  const uint64_t number = style().number(fetched);
  const bool is_swapped = form_ != nullptr && form_->network_bytes != 0 && (field_ == nullptr || !field_->swap);
  return is_swapped ? swap_bytes(number) >> (64 - 8 * form_->network_bytes) : number;
}

std::optional<double> TypedValue::real_number(ByteView record) const {
  const auto bits = number(record);
  if (!bits || (style().bits != 32 && style().bits != 64)) return std::nullopt;
  return style().bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(*bits)) : std::bit_cast<double>(*bits);
}

std::optional<std::string_view> TypedValue::text(ByteView record) const {
  if (field_ == nullptr || !is_known(record)) return std::nullopt;
  const ByteView bytes = field_->bytes(record);
  if (length_ != nullptr && length_->integer(record) == 0) return "";
  // A string has no bytes at all, not even its NUL, when the memory could not be read.
  if (bytes.empty() || (length_ != nullptr && length_->is_signed && sign_extend(length_->integer(record), 8) < 0))
    return std::nullopt;
  if (length_ != nullptr) return bytes.substr(0, length_->integer(record));
  return field_->shape == Field::Shape::string ? field_->string(record) : bytes;
}

std::optional<uint64_t> TypedValue::address(ByteView record) const {
  const auto is_plausible = [&](const Field* guard) { return is_plausible_pointer(*guard, record); };
  if (!has_address() || !std::all_of(guards_.begin(), guards_.end() - 1, is_plausible)) return std::nullopt;
  return guards_.back()->integer(record);
}

bool TypedValue::is_cut(ByteView record) const {
  return length_ != nullptr && field_ != nullptr && length_->integer(record) > field_->bytes(record).size();
}

bool TypedValue::show(TextBuffer& out, ByteView record, const TraceInfo& info) const {
  if (value_->is_decoding() && address(record) == 0) return out.put("NULL"), true;
  FormInput input{*this, record, info};
  if (style().kind != ValueStyle::Kind::text) {
    const auto known = number(record);
    if (!known) return false;
    input.number = *known;
  } else {
    const auto known = text(record);
    if (!known && !(form_->needs_only_parts && is_known(record))) return false;
    input.bytes = known.value_or("");
  }
  const size_t start = out.size();
  return form_->show(out, input) || (out.truncate(start), false);
}

bool TypedValue::may_have_excess() const {
  return style().kind == ValueStyle::Kind::text && !is_appended() &&
         (length_ != nullptr || result_ != nullptr || (form_ != nullptr && form_->erase_excess != nullptr));
}

void TypedValue::erase_excess(std::string& record) const {
  if (field_ != nullptr && field_->shape != Field::Shape::integer)
    erase_bytes(record, field_->bytes(record), text(record).value_or("").size());
  if (form_ != nullptr && form_->erase_excess != nullptr) form_->erase_excess(*this, record);
}

void TypedValue::fill_in_path(std::string& record, uint64_t address, std::string_view path) const {
  if (!is_path() || guards_.empty() || !is_known(record) || text(record) || guards_.back()->integer(record) != address)
    return;
  if (field_ != nullptr) fill_in_text(record, *field_, path);
}

void fill_in_text(std::string& record, const Field& field, ByteView text) {
  if (field.storage != Field::Storage::data_loc || !field.is_in(record) || !field.bytes(record).empty()) return;
  store<uint32_t>(record.data() + field.offset, text.size() << 16 | record.size(), field.swap);
  record.append(text);
}

std::vector<TypedValue> typed_values(const ProbeEvent& probe, const EventFormat& format) {
  std::vector<TypedValue> values;
  values.reserve(probe.values.size());
  for (const ProbeValue& value : probe.values) values.emplace_back(value, format);
  return values;
}

}  // namespace zond
