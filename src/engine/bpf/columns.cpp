#include <fmt/format.h>

#include "engine/bpf/selection.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

std::optional<ProbeValue> value_in(const Record& record, const std::string& name) {
  for (const ProbeValue& value : record.event.values) {
    if (value.name == name) return value;
  }
  const bool is_plain = record.event.display == ProbeEvent::Display::by_format;
  if (!is_plain || find_field(record.format.fields, name) == nullptr) return std::nullopt;
  return ProbeValue{.name = name, .field = name};
}

Column field_column(const Record& record, const ProbeValue& value, bool is_of_exit) {
  const Field* field = record.format.find(value.field);
  if (field == nullptr || field->shape == Field::Shape::array || !value.length_field.empty() ||
      !value.form.parts.empty() || value.style.kind == ValueStyle::Kind::floating)
    throw EngineCannot("only the host can read '" + value.name + "'");
  const bool is_text = field->shape == Field::Shape::string;
  const uint32_t text_size = field->storage == Field::Storage::fixed ? in_words(field->size + 1) : kLongestKeyText;
  return {.is_of_exit = is_of_exit,
          .is_text = is_text,
          .value = value,
          .size = is_text ? std::min(text_size, kLongestKeyText) : kWord};
}

Column caller_column(const ProbedSite& site) {
  for (const std::string name : kCallerFields) {
    const bool is_fetched =
        name != kReturnedToField && (name != kCallerField || site.hook.kind != Hook::Kind::trampoline);
    if (is_fetched && site.first.format.find(name) != nullptr)
      return {.names_function = true, .value = {.name = name, .field = name}, .size = kWord};
  }
  return {.kind = Column::Kind::caller};
}

Column column_for(const std::string& name, const ProbedSite& site) {
  if (const auto value = value_in(site.first, name)) return field_column(site.first, *value, false);
  if (const auto value = site.exit ? value_in(*site.exit, name) : std::nullopt)
    return field_column(*site.exit, *value, true);
  switch (source_of_key(name)) {
    case KeySource::comm: return {.kind = Column::Kind::task_name, .is_text = true, .size = kTaskNameSize};
    case KeySource::pid: return {.kind = Column::Kind::process, .size = kWord};
    case KeySource::tid: return {.kind = Column::Kind::thread, .size = kWord};
    case KeySource::cpu: return {.kind = Column::Kind::cpu};
    case KeySource::probe: return {.kind = Column::Kind::probe};
    case KeySource::caller: return caller_column(site);
    case KeySource::stack: return {.kind = Column::Kind::stack};
    case KeySource::duration:
      if (site.exit) return {.kind = Column::Kind::duration, .is_of_exit = true};
      break;
    case KeySource::user_stack:
    case KeySource::field: break;
  }
  throw EngineCannot(fmt::format("'{}' has no field '{}'", site.first.event.name, name));
}

Column number_column(const std::string& name, const ProbedSite& site) {
  Column column = column_for(name, site);
  if (column.is_text || column.names_function ||
      (column.kind != Column::Kind::field && column.kind != Column::Kind::duration))
    throw EngineCannot("'" + name + "' is no whole number");
  return column;
}

}  // namespace

bool add_columns(const HistogramSpec& spec, ProbedSite& site) {
  if (!spec.of.empty()) {
    site.value = number_column(spec.of, site);
    site.value->offset = std::exchange(site.key_size, site.key_size + kWord);
  }
  for (const std::string& name : spec.sums) site.sums.push_back(number_column(name, site));
  for (const std::string& name : spec.keys) {
    Column& column = site.keys.emplace_back(column_for(name, site));
    if (column.kind == Column::Kind::duration) throw EngineCannot("a duration is no key");
    column.offset = std::exchange(site.key_size, site.key_size + column.size);
    if (column.kind == Column::Kind::caller) site.frames = std::max(site.frames, kFramesToFindCaller);
    if (column.kind == Column::Kind::stack) site.frames = kMostFrames;
  }
  site.key_size += site.frames * kWord;
  return (site.value && site.value->is_of_exit) || std::ranges::any_of(site.keys, &Column::is_of_exit) ||
         std::ranges::any_of(site.sums, &Column::is_of_exit);
}

}  // namespace zond::bpf
