#include "output/hits/hit_values.h"

#include "base/strings.h"
#include "output/hits/typed_values.h"

#include <fmt/format.h>

namespace zond {
namespace {

bool is_probe(const EventFormat& format) {
  return format.kind == EventKind::probe || format.kind == EventKind::return_probe;
}

// A tracepoint is printed by its own format, unless a probe has made something else of it.
bool prints_itself(const Hit& hit) {
  const EventFormat& format = *hit.event->format;
  return is_message(format.kind) ||
         (format.kind == EventKind::tracepoint && hit.phase == Hit::Phase::alone &&
          (hit.site->probe == nullptr ||
           (hit.site->probe->display == ProbeEvent::Display::by_format && hit.site->name == format.name)));
}

// The conversion after ` name=` in a probe's print format, such as "0x%Lx".
std::string_view conversion_of(const EventFormat& format, const Field& field) {
  std::string_view text = format.print_format;
  const size_t start = text.find(" " + field.name + "=");
  if (start == text.npos) return {};
  text.remove_prefix(start + field.name.size() + 2);
  return text.substr(0, text.find_first_of(" ,"));
}

// A probe's string has no bytes at all, not even its NUL, when the memory could not be read.
bool is_unreadable_string(const Field& field, const Event& event) {
  return is_probe(*event.format) && field.bytes(event.data).empty();
}

void put_json_number(JsonWriter& json, const Field& field, uint64_t number) {
  field.is_pointer ? json.hex(number) : field.is_signed ? json.value(static_cast<int64_t>(number)) : json.value(number);
}

// A file is mapped by whole pages, so an address tells its place unless several lie alike in theirs.
std::string_view name_of_place(const std::vector<NamedPlace>& places, uint64_t address) {
  constexpr uint64_t kSmallestPage = 4096;
  std::string_view name;
  for (const NamedPlace& place : places) {
    if (place.file_offset % kSmallestPage != address % kSmallestPage || place.name == name) continue;
    if (!name.empty()) return "?";
    name = place.name;
  }
  return name.empty() ? "?" : name;
}

// Whether the line's last value, which is of a span's end, only says what the start has said, or that there was no end.
bool adds_nothing(std::string_view line, size_t last, const Hit& span) {
  std::string_view value = line.substr(last);
  return span.unfinished ||
         (take_prefix(value, " end_") && contains(line.substr(0, last + 1), fmt::format(" {} ", value)));
}

void put_microseconds(TextBuffer& out, std::optional<uint64_t> ns) {
  if (!ns) return out.put('?');
  out.put_unsigned(*ns / 1000);
  out.put('.');
  out.put_unsigned(*ns % 1000, 3, '0');
  out.put("us");
}

}  // namespace

HitValues::Shape HitValues::shape_by_format(const EventFormat& format) {
  Shape shape;
  const bool is_function = format.kind == EventKind::function;
  for (const Field& field : format.fields) {
    if (field.name == "__probe_ip" || field.name == "__probe_func" || (is_function && field.name == "ip")) {
      shape.place = &field;
    } else if (field.name == "__probe_ret_ip" || field.name == kCallerField ||
               (is_function && field.name == "parent_ip")) {
      shape.caller = &field;
    } else if (format.kind == EventKind::graph_entry || format.kind == EventKind::graph_exit) {
      if (field.name == "retval") shape.values.push_back({&field, Style::hex, JsonKey(field.name)});
    } else if (!is_function && !is_message(format.kind) && field.name != kOwnStackField && field.name != kAgeField &&
               field.name != kFirstCpuField) {
      const std::string_view conversion = is_probe(format) ? conversion_of(format, field) : "";
      shape.values.push_back({&field,
                              contains(conversion, "%pS")                      ? Style::symbol
                              : contains(conversion, "%c")                     ? Style::character
                              : contains(conversion, "0x") || field.is_pointer ? Style::hex
                                                                               : Style::decimal,
                              JsonKey(field.name)});
    }
  }

  return shape;
}

const HitValues::Shape& HitValues::shape_of(const HitSite& site, const EventFormat& format, bool is_exit) {
  // A function of the tracers may have records of both.
  const size_t index = 3 * size_t{site.index} + (is_exit ? 1 : format.kind == EventKind::function ? 2 : 0);
  return index < shapes_.size() && shapes_[index] ? *shapes_[index] : add_shape(index, site, format, is_exit);
}

const HitValues::Shape& HitValues::add_shape(size_t index, const HitSite& site, const EventFormat& format,
                                             bool is_exit) {
  if (index >= shapes_.size()) shapes_.resize(index + 1);
  Shape& shape = *(shapes_[index] = std::make_unique<Shape>(shape_by_format(format)));
  TextBuffer name;
  name.put_printable(site.name);
  shape.name.assign(name.view());
  const ProbeEvent* probe = shape.probe = is_exit ? site.exit_probe : site.probe;
  if (probe == nullptr || probe->display == ProbeEvent::Display::by_format) return shape;
  if (probe->display == ProbeEvent::Display::values) shape.place = shape.caller = nullptr;
  const std::vector<Value> fields = std::exchange(shape.values, {});
  for (const TypedValue& typed : typed_values(*probe, format)) {
    const auto field = std::ranges::find_if(fields, [&](const Value& value) { return value.field == typed.field(); });
    if (!typed.value().is_decoding()) {
      shape.values.push_back(
          {typed.field(), field != fields.end() ? field->style : Style::decimal, JsonKey(typed.name()), typed});
    } else if (typed.form() != nullptr) {
      shape.decodings.push_back(typed);
    }
  }
  return shape;
}

// That of an entry without a line of its own, which gives its values to the exit's.
const HitValues::Shape* HitValues::joined_shape_of(const Hit& hit) {
  const HitSite& site = *hit.site;
  const bool is_joined = hit.phase == Hit::Phase::exit && site.entry_format != nullptr && site.probe->is_silent;
  return is_joined ? &shape_of(site, *site.entry_format, false) : nullptr;
}

// The event is null if the entry was lost.
template <typename Visit>
void HitValues::for_each_value(const Hit& hit, Visit visit) {
  if (const Shape* joined = joined_shape_of(hit)) {
    for (const Value& value : joined->values) visit(value, hit.entry);
  }
  for (const Value& value : shape_of(hit).values) visit(value, hit.event);
}

bool HitValues::has_decodings(const Hit& hit) {
  const Shape* joined = joined_shape_of(hit);
  return !shape_of(hit).decodings.empty() || (joined != nullptr && !joined->decodings.empty());
}

// Into scratch_.
bool HitValues::decode(const Hit& hit, std::string_view name) {
  scratch_.clear();
  for (const auto& [shape, event] : {std::pair(joined_shape_of(hit), hit.entry), {&shape_of(hit), hit.event}}) {
    if (shape == nullptr || event == nullptr) continue;
    for (const TypedValue& decoding : shape->decodings) {
      if (decoding.value().form.decodes == name) return decoding.show(scratch_, event->data, info_);
    }
  }
  return false;
}

void HitValues::put_decoded_json(JsonWriter& json, const Hit& hit) {
  json.open('{');
  for_each_value(hit, [&](const Value& value, const Event* source) {
    const auto number = value.typed && value.typed->style().may_be_error && source != nullptr
                            ? value.typed->number(source->data)
                            : std::nullopt;
    if (decode(hit, value.name())) {
      json.key(value.json_key).value(scratch_.view());
    } else if (const std::string error = number ? value.typed->style().name_of(*number) : ""; !error.empty()) {
      json.key(value.json_key).value(error);
    }
  });
  json.close('}');
}

// Where a return is being traced, the kernel has put the address of its own trampoline in place of the caller's.
void HitValues::put_caller(TextBuffer& out, uint64_t address) {
  const size_t start = out.size();
  symbols().put_name(out, address);
  // The end of the line rules nearly all out, where a test of the name's length would often be mispredicted.
  if (address != 0 && !out.view().ends_with("_handler") && !out.view().ends_with("ampoline")) [[likely]]
    return;
  const std::string_view name = out.view().substr(start);
  if (address == 0 || name == "return_to_handler" || name.ends_with("rethook_trampoline") ||
      name.ends_with("kretprobe_trampoline")) {
    out.truncate(start);
    out.put('?');
  }
}

void HitValues::put_place(TextBuffer& out, const Hit& hit, const Shape& shape) {
  const ByteView data = hit.event->data;
  out.put('(');
  if (shape.probe != nullptr && !shape.probe->places.empty()) {
    out.put_printable(name_of_place(shape.probe->places, shape.place->integer(data)));
  } else if (hit.event->format->kind == EventKind::return_probe) {
    symbols().put_name_and_offset(out, shape.caller->integer(data));
    out.put(" <- ");
    symbols().put_name(out, shape.place->integer(data));
  } else {
    symbols().put_name_and_offset(out, shape.place->integer(data));
  }
  out.put(')');
}

void HitValues::put_number(TextBuffer& out, const Value& value, uint64_t number, size_t size) const {
  const char character = static_cast<char>(number);
  switch (value.style) {
    case Style::decimal:
      return value.field->is_signed ? out.put_signed(static_cast<int64_t>(number)) : out.put_unsigned(number);
    case Style::symbol: return info_.symbols.put_name_and_offset(out, number);
    case Style::hex: out.put("0x"); return out.put_hex(size >= 8 ? number : number & ((uint64_t{1} << 8 * size) - 1));
    case Style::character:
      out.put('\'');
      out.put_printable({&character, 1});
      return out.put('\'');
  }
}

void HitValues::put_value_text(TextBuffer& out, const Value& value, const Event& event) {
  if (value.typed && put_typed_text(out, *value.typed, event.data, info_, scratch_)) return;
  const Field& field = *value.field;
  if (field.shape == Field::Shape::integer) return put_number(out, value, field.integer(event.data), field.size);
  if (field.shape == Field::Shape::array) {
    const ByteView content = field.bytes(event.data);
    out.put('{');
    for (size_t i = 0; i < field.element_count(content); ++i) {
      if (i > 0) out.put(',');
      put_number(out, value, field.element(content, i), field.element_size);
    }
    return out.put('}');
  }
  if (is_unreadable_string(field, event)) return out.put("(fault)");
  out.put('"');
  out.put_printable(field.string(event.data));
  out.put('"');
}

void HitValues::put_text(TextBuffer& out, const Hit& hit) {
  const Event& event = *hit.event;
  if (prints_itself(hit)) return printer_.put(out, event);
  const Shape& shape = shape_of(hit);
  out.put(shape.name);
  if (shape.caller != nullptr && event.format->kind != EventKind::return_probe) {
    const uint64_t caller = shape.caller->integer(event.data);
    if (caller == 0) return;
    out.put(" <-");
    return put_caller(out, caller);
  }

  out.put(':');
  if (shape.place != nullptr && hit.is_recorded) {
    out.put(' ');
    put_place(out, hit, shape);
  }
  const bool decodes = has_decodings(hit);
  const size_t first = out.size();
  for_each_value(hit, [&](const Value& value, const Event* source) {
    const size_t start = out.size();
    out.put(' ');
    out.put_printable(value.name());
    out.put('=');
    if (decodes && decode(hit, value.name())) {
      out.put_printable(scratch_.view());
    } else {
      value.is_in(source) ? put_value_text(out, value, *source) : out.put('?');
    }
    if (hit.site->is_span && source == hit.event && adds_nothing(out.view().substr(first), start - first, hit))
      out.truncate(start);
  });
  if (hit.phase != Hit::Phase::exit) return;
  out.put(" duration=");
  put_microseconds(out, hit.duration_ns);
  if (!hit.unfinished) return;
  out.put(" unfinished=");
  out.put(name_of(*hit.unfinished));
  out.put(" open=");
  put_microseconds(out, hit.open_ns);
}

void HitValues::put_list(TextBuffer& out, const Hit& hit, std::string_view unnamed) {
  const std::vector<Value>& values = shape_of(hit).values;
  for (const Value& value : values) {
    if (&value != values.data()) out.put(", ");
    if (values.size() > 1 || value.name() != unnamed) {
      out.put_printable(value.name());
      out.put('=');
    }
    value.is_in(hit.event) ? put_value_text(out, value, *hit.event) : out.put('?');
  }
}

void HitValues::put_value_json(JsonWriter& json, const Value& value, const Event& event) {
  if (value.typed && put_typed_json(json, *value.typed, event.data, info_, scratch_)) return;
  const Field& field = *value.field;
  if (field.shape == Field::Shape::integer) return put_json_number(json, field, field.integer(event.data));
  if (field.shape == Field::Shape::array) {
    const ByteView content = field.bytes(event.data);
    json.open('[');
    for (size_t i = 0; i < field.element_count(content); ++i) put_json_number(json, field, field.element(content, i));
    json.close(']');
  } else {
    is_unreadable_string(field, event) ? json.null() : json.value(field.string(event.data));
  }
}

void HitValues::put_json(JsonWriter& json, const Hit& hit) {
  json.open('{');
  for_each_value(hit, [&](const Value& value, const Event* source) {
    json.key(value.json_key);
    value.is_in(source) ? put_value_json(json, value, *source) : void(json.null());
  });
  // Text that could not be taken apart is kept whole.
  const EventFormat& format = *hit.event->format;
  if (format.has_only_text()) json.member(kMessageField, printer_.message(*hit.event));

  const Field* caller = shape_of(hit).caller;
  if (caller != nullptr && hit.event->format->kind != EventKind::return_probe) {
    json.key("caller");
    scratch_.clear();
    put_caller(scratch_, caller->integer(hit.event->data));
    const std::string_view name = scratch_.view();
    name == "?" ? json.null() : json.value(name.substr(0, name.find(' ')));
  }
  json.close('}');
}

void HitValues::put_frames(JsonWriter& json, std::initializer_list<StackId> stacks) {
  json.open('[');
  for (const StackId stack : stacks) {
    for (const Frame& frame : frames_of(stack)) {
      scratch_.clear();
      if (!frame.user) symbols().put_name_and_offset(scratch_, frame.address);
      json.value(frame.user ? frame.user->label : scratch_.view());
    }
  }
  json.close(']');
}

void HitValues::put_details(JsonWriter& json, const Hit& hit) {
  put_json(json.open('{').member("cpu", hit.event->cpu).key("fields"), hit);
  if (has_decodings(hit)) put_decoded_json(json.key("decoded"), hit);
  if (hit.site->is_span) json.member("duration_ns", hit.duration_ns);
  if (hit.has_stack()) put_frames(json.key("stack"), {hit.stack, hit.user_stack});
  if (hit.unfinished) json.member("unfinished", name_of(*hit.unfinished));
  json.close('}');
}

}  // namespace zond
