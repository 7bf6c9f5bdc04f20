#include "analysis/hits/late_values.h"

#include "decode/forms/forms.h"

namespace zond {

LateValues::LateValues(const TraceInfo& info) : info_(info) {
  for (const ProbeEvent& probe : info.probes) {
    const bool has_value = !probe.values.empty() && find_form(probe.values.front().form.name) != nullptr;
    const Kind kind = probe.event == kPathCopyEvent                       ? Kind::path_copy
                      : probe.event == kExecArgumentsEvent && has_value   ? Kind::exec_arguments
                      : probe.event.starts_with(kFileEvents) && has_value ? Kind::file
                                                                          : Kind::none;
    const EventFormat* format = kind != Kind::none ? info.formats.find(probe.system, probe.event) : nullptr;
    if (format == nullptr) continue;
    kinds_.resize(std::max<size_t>(kinds_.size(), format->id + 1));
    kinds_[format->id] = kind;
    if (has_value) values_.try_emplace(format->id, probe.values.front(), *format);
  }
}

void LateValues::fill_in(const Event& event, CallStack& calls) const {
  for (size_t depth = 0; depth < calls.depth(); ++depth) {
    switch (kinds_[event.format->id]) {
      case Kind::path_copy: take_path_copy(event, calls[depth]); break;
      case Kind::exec_arguments: take_exec_arguments(event, calls[depth]); break;
      case Kind::file: take_file(event, calls[depth]); break;
      case Kind::none: break;
    }
  }
}

void LateValues::take_path_copy(const Event& event, OpenCall& call) {
  const Field* result = event.format->find("result");
  const Field* address = event.format->find("address");
  const Field* text = event.format->find("text");
  if (result == nullptr || address == nullptr || text == nullptr || !is_plausible_pointer(*result, event.data)) return;
  for (const TypedValue& value : call.site->entry_values)
    value.fill_in_path(call.bytes, address->integer(event.data), text->bytes(event.data));
}

// An interpreter gets words of its own in the place of the first, so the two lists have the same end.
void LateValues::take_exec_arguments(const Event& event, OpenCall& call) const {
  const auto number = [&](std::string_view name) {
    const Field* field = event.format->find(name);
    return field != nullptr ? field->integer(event.data) : 0;
  };
  const bool is_interpreted = number("file") != number("interpreter");
  const Strings given = strings_in(values_.at(event.format->id), event.data);
  for (const TypedValue& value : call.site->entry_values) {
    const std::optional<uint32_t> first = value.value().form.argv_index;
    if (!first || !value.is_known(call.bytes)) continue;
    const bool is_list = value.part(0) != nullptr;
    const size_t count = is_list ? strings_in(value, call.bytes).texts.size() : 1;
    const bool is_whole_list =
        is_list && value.part(2 * count) != nullptr && value.part(2 * count)->integer(call.bytes) == 0;
    if (is_interpreted && !is_whole_list) continue;
    for (size_t i = is_interpreted ? 1 : 0; i < count; ++i) {
      const size_t index = is_interpreted ? i + number("count") - count : i + *first;
      const Field* field = is_list ? value.part(2 * i + 1) : value.field();
      if (field != nullptr && index < given.texts.size() && given.texts[index])
        fill_in_text(call.bytes, *field, std::string(*given.texts[index]) + '\0');
    }
  }
}

// The first file that a call uses is that of its descriptor. Any others are of a file system that lies below.
void LateValues::take_file(const Event& event, OpenCall& call) const {
  std::optional<std::string>& file =
      event.format->find(kNewDescriptorField) != nullptr ? call.opened_file : call.used_file;
  if (!call.site->appends_files || file) return;
  TextBuffer text;
  values_.at(event.format->id).show(text, event.data, info_);
  file = text.view();
}

Event LateValues::with_files(OpenCall& call, Event exit) {
  append_to_record(call.bytes, call.used_file.value_or(""));
  append_to_record(exit_bytes_.assign(exit.data), call.opened_file.value_or(""));
  exit.data = exit_bytes_;
  return exit;
}

}  // namespace zond
