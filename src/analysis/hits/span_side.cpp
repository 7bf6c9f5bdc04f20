#include "analysis/hits/span_side.h"

#include <algorithm>

#include "base/strings.h"
#include "decode/field_values.h"
#include "probe/span_keys.h"

namespace zond {
namespace {

uint32_t fixed_size_of(const EventFormat& format) {
  uint32_t size = 0;
  for (const Field& field : format.fields) size = std::max(size, field.offset + field.size);
  return size;
}

void add_number(std::string& key, uint64_t number, uint32_t bits) {
  number = ValueStyle{.bits = bits}.number(number);
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

SideOfSpan::SideOfSpan(const HitSite& site, const TraceInfo& info)
    : info_(info), probe_(*site.probe), format_(*info.formats.find(probe_.system, probe_.event)) {
  probe_.values = all_values_of(probe_, format_);
  probe_.display = ProbeEvent::Display::values;
  probe_.is_silent = true;
  if (site.exit_probe != nullptr) add_exit(site);

  for (ProbeValue& value : probe_.values) {
    if (value.field == kAppendedField) value.field.clear();  // The two records of a call each have their own.
  }

  const SpanSide& side = probe_.span;
  require_keys(side.keys, site.name, each_of(probe_.values, &ProbeValue::name));
  owner_ = side.keys.empty() ? Owner::thread : side.is_per_process ? Owner::process : Owner::nobody;
  for (const std::string& name : side.keys) {
    KeyPart& key = keys_.emplace_back(KeyPart{name});
    const auto value = std::ranges::find(probe_.values, name, &ProbeValue::name);
    if (value == probe_.values.end()) continue;
    const Field* field = key.value.emplace(*value, format_).field();
    key.bits =
        value->style.kind == ValueStyle::Kind::as_fetched && field != nullptr ? 8 * field->size : value->style.bits;
  }
}

// The exit's fields go behind the entry's, and under other names where they must.
void SideOfSpan::add_exit(const HitSite& site) {
  const EventFormat entry = format_;
  const auto rename = [&](std::string& name) {
    if (find_field(entry.fields, name) != nullptr) name = "exit_" + name;
  };
  entry_size_ = std::max(fixed_size_of(entry), 8U);
  exit_size_ = fixed_size_of(*site.exit_format);
  for (Field field : site.exit_format->fields) {
    rename(field.name);
    field.offset += entry_size_;
    format_.fields.push_back(std::move(field));
  }
  format_.print_format += site.exit_format->print_format;
  for (ProbeValue value : all_values_of(*site.exit_probe, *site.exit_format)) {
    value.for_each_field(rename);
    probe_.values.push_back(std::move(value));
  }
}

void SideOfSpan::make_record(const Hit& hit, std::string& record) const {
  if (hit.entry == nullptr) return void(record = hit.event->data);
  record = hit.entry->data.substr(0, entry_size_);
  record.resize(entry_size_);
  record += hit.event->data.substr(0, exit_size_);
  record.resize(entry_size_ + exit_size_);
  for (const auto& [event, start] : {std::pair(hit.entry, 0U), {hit.event, entry_size_}}) {
    for (const Field& field : event->format->fields) {
      if (field.storage != Field::Storage::data_loc || field.size != 4) continue;
      const ByteView content = field.bytes(event->data);
      store<uint32_t>(&record[start + field.offset], content.size() << 16 | record.size(), field.swap);
      record += content;
    }
  }
}

Tid SideOfSpan::owner_of(const Event& event) const {
  if (owner_ == Owner::thread) return static_cast<Tid>(event.task_key());
  return owner_ == Owner::process ? info_.tasks.process_of(event.tid, event.ts_ns) : 0;
}

void SideOfSpan::narrow_keys_to(const SideOfSpan& other) {
  for (size_t i = 0; i < std::min(keys_.size(), other.keys_.size()); ++i)
    keys_[i].bits = std::min(keys_[i].bits, other.keys_[i].bits);
}

bool SideOfSpan::add_to_key(const KeyPart& part, ByteView record, std::string& key) const {
  const TypedValue& value = *part.value;
  const Field* field = value.field();
  if (value.style().kind != ValueStyle::Kind::text && (field == nullptr || field->shape == Field::Shape::integer)) {
    const auto number = value.number(record);
    if (number) add_number(key, *number, part.bits);
    return number.has_value();
  }
  TextBuffer shown;
  const auto text = value.form() == nullptr            ? value.text(record)
                    : value.show(shown, record, info_) ? std::optional(shown.view())
                                                       : std::nullopt;
  key.append(text.value_or("")).push_back('\0');
  return text.has_value();
}

bool SideOfSpan::make_key(const Event& event, ByteView record, std::string& key) const {
  key.clear();
  for (const KeyPart& part : keys_) {
    if (part.value) {
      if (!add_to_key(part, record, key)) return false;
    } else if (part.name == "comm") {
      key.append(info_.tasks.name(event.tid, event.ts_ns)).push_back('\0');
    } else {
      const Tid task = part.name == "pid" ? info_.tasks.process_of(event.tid, event.ts_ns) : event.tid;
      add_number(key, part.name == "cpu" ? event.cpu : task, part.bits);
    }
  }
  return true;
}

}  // namespace zond
