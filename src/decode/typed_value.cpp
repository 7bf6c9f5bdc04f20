#include "decode/typed_value.h"

#include <algorithm>
#include <bit>

namespace zond {

bool is_plausible_pointer(const Field& field, ByteView record) {
  const int64_t pointer = sign_extend(field.integer(record), field.size);
  return pointer >= 4096 || pointer < -4095;
}

TypedValue::TypedValue(const ProbeValue& value, const EventFormat& format)
    : value_(&value),
      field_(format.find(value.field)),
      length_(format.find(value.length_field)),
      high_(format.find(value.high_field)) {
  for (const std::string& name : value.guards) {
    if (const Field* guard = format.find(name)) guards_.push_back(guard);
  }
}

bool TypedValue::is_known(ByteView record) const {
  if (style().kind == ValueStyle::Kind::unknown || (field_ == nullptr && !value_->field.empty())) return false;
  if (field_ != nullptr && !field_->is_in(record)) return false;
  return std::ranges::all_of(guards_, [&](const Field* guard) { return is_plausible_pointer(*guard, record); });
}

std::optional<uint64_t> TypedValue::number(ByteView record) const {
  if (!is_known(record)) return std::nullopt;
  const uint64_t low = field_ != nullptr ? field_->integer(record) : 0;
  return style().number(high_ != nullptr ? low | high_->integer(record) << 32 : low);
}

std::optional<double> TypedValue::real_number(ByteView record) const {
  const auto bits = number(record);
  if (!bits || (style().bits != 32 && style().bits != 64)) return std::nullopt;
  return style().bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(*bits)) : std::bit_cast<double>(*bits);
}

std::optional<std::string_view> TypedValue::text(ByteView record) const {
  if (field_ == nullptr || !is_known(record)) return std::nullopt;
  const ByteView bytes = field_->bytes(record);
  if (length_ != nullptr) return bytes.substr(0, length_->integer(record));
  // A string has no bytes at all, not even its NUL, when the memory could not be read.
  return bytes.empty() ? std::nullopt : std::optional(field_->string(record));
}

std::optional<uint64_t> TypedValue::address(ByteView record) const {
  const auto is_plausible = [&](const Field* guard) { return is_plausible_pointer(*guard, record); };
  if (!has_address() || !std::all_of(guards_.begin(), guards_.end() - 1, is_plausible)) return std::nullopt;
  return guards_.back()->integer(record);
}

bool TypedValue::is_cut(ByteView record) const {
  return length_ != nullptr && field_ != nullptr && length_->integer(record) > field_->size;
}

void TypedValue::fill_in_path(std::string& record, uint64_t address, std::string_view path) const {
  if (!is_path() || guards_.empty() || !is_known(record) || text(record) || guards_.back()->integer(record) != address)
    return;
  if (field_ == nullptr || field_->storage != Field::Storage::data_loc || field_->offset + uint64_t{4} > record.size())
    return;
  store<uint32_t>(record.data() + field_->offset, (path.size() + 1) << 16 | record.size(), field_->swap);
  record.append(path).push_back('\0');
}

std::vector<TypedValue> typed_values(const ProbeEvent& probe, const EventFormat& format) {
  std::vector<TypedValue> values;
  values.reserve(probe.values.size());
  for (const ProbeValue& value : probe.values) values.emplace_back(value, format);
  return values;
}

}  // namespace zond
