#include "decode/event_format.h"

#include <optional>

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

constexpr size_t kShortestFieldLine = 48;

constexpr bool is_integer_size(uint32_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

// For arrays whose declaration has no length to divide the size by.
uint32_t size_of_element_type(std::string_view type, uint32_t long_size) {
  if (contains(type, "long long") || contains(type, "64")) return 8;
  if (contains(type, "long") || contains(type, "*") || type == "cpumask_t" || type == "size_t") return long_size;
  if (contains(type, "short") || contains(type, "16")) return 2;
  if (contains(type, "char") || contains(type, "8")) return 1;
  if (contains(type, "int") || contains(type, "32") || type == "unsigned" || type == "pid_t") return 4;
  return 1;
}

// Takes "char comm[16]", "__data_loc char[] name" or "void * ptr" apart.
void parse_declaration(std::string_view declaration, uint32_t long_size, Field& field) {
  if (take_prefix(declaration, "__data_loc ")) field.storage = Field::Storage::data_loc;
  if (take_prefix(declaration, "__rel_loc ")) field.storage = Field::Storage::rel_loc;

  std::string plain(declaration);
  const size_t open = plain.find('[');
  const size_t close = plain.rfind(']');
  const bool has_brackets = open != plain.npos && close != plain.npos && open < close;
  uint32_t length = 0;
  if (has_brackets) {
    length = parse_number<uint32_t>(declaration.substr(open + 1, close - open - 1)).value_or(0);
    plain.erase(open, close - open + 1);
  }
  const std::string_view words = trim(plain);
  const size_t name_start = words.find_last_of(" *") + 1;
  field.name = words.substr(name_start);
  field.type = trim(words.substr(0, name_start));
  field.is_pointer = contains(field.type, "*");

  if (field.size == 0) field.storage = Field::Storage::trailing;
  if (!has_brackets && field.storage == Field::Storage::fixed && is_integer_size(field.size)) return;

  const bool divides = length != 0 && field.storage == Field::Storage::fixed && field.size % length == 0;
  field.element_size = divides ? field.size / length : size_of_element_type(field.type, long_size);
  if (!is_integer_size(field.element_size)) field.element_size = 1;
  field.shape = field.type == "char" || field.type == "const char" ? Field::Shape::string : Field::Shape::array;
}

// "field:int prio;\toffset:28;\tsize:4;\tsigned:1;"
std::optional<Field> parse_field_line(std::string_view line, const PageLayout& layout) {
  if (!take_prefix(line, "field:")) return std::nullopt;
  const std::string_view declaration = trim(take_until(line, ';'));
  Field field;
  field.swap = needs_swap(layout.big_endian);
  while (!line.empty()) {
    std::string_view attribute = trim(take_until(line, ';'));
    const std::string_view key = take_until(attribute, ':');
    const uint32_t value = parse_number<uint32_t>(trim(attribute)).value_or(0);
    if (key == "offset") field.offset = value;
    if (key == "size") field.size = value;
    if (key == "signed") field.is_signed = value != 0;
  }
  parse_declaration(declaration, layout.long_size, field);
  return field;
}

EventKind kind_of(const EventFormat& format) {
  if (format.find("__probe_ip") != nullptr) return EventKind::probe;
  if (format.find("__probe_func") != nullptr && format.find("__probe_ret_ip") != nullptr)
    return EventKind::return_probe;
  if (format.system != "ftrace") return EventKind::tracepoint;

  struct Special {
    std::string_view name;
    EventKind kind;
    std::vector<std::string_view> needed_fields;
  };
  static const Special kSpecial[] = {
      {"function", EventKind::function, {"ip", "parent_ip"}},
      {"funcgraph_entry", EventKind::graph_entry, {"func"}},
      {"funcgraph_exit", EventKind::graph_exit, {"func", "calltime", "rettime"}},
      {"kernel_stack", EventKind::kernel_stack, {"caller"}},
      {"user_stack", EventKind::user_stack, {"caller"}},
      {"print", EventKind::marker, {"ip", "buf"}},
      {"bprint", EventKind::bprint, {"ip", "fmt", "buf"}},
      {"bputs", EventKind::bputs, {"ip", "str"}},
  };
  const auto has = [&](std::string_view name) { return format.find(name) != nullptr; };
  for (const Special& special : kSpecial) {
    if (special.name == format.name && std::ranges::all_of(special.needed_fields, has)) return special.kind;
  }
  return EventKind::tracepoint;
}

}  // namespace

ByteView Field::bytes(ByteView record) const {
  if (offset > record.size()) return {};
  if (storage == Storage::fixed) return record.substr(offset, size);
  if (storage == Storage::trailing) return record.substr(offset);
  if (record.size() - offset < 4) return {};
  if (storage == Storage::appended) {
    const size_t end = record.size() - 2;
    const size_t length = load<uint16_t>(&record[end]);
    return length > end ? ByteView() : record.substr(end - length, length);
  }
  const auto location = load<uint32_t>(record.data() + offset, swap);
  const size_t start = (location & 0xffff) + (storage == Storage::rel_loc ? offset + 4 : 0);
  return start > record.size() ? ByteView() : record.substr(start, location >> 16);
}

void append_to_record(std::string& record, std::string_view content) {
  const auto length = static_cast<uint16_t>(content.size());
  record.append(content.substr(0, length)).append(reinterpret_cast<const char*>(&length), sizeof length);
}

std::vector<Field> parse_fields(std::string_view text, const PageLayout& layout) {
  std::vector<Field> fields;
  fields.reserve(std::min<size_t>(text.size() / kShortestFieldLine, 64));
  while (!text.empty()) {
    if (auto field = parse_field_line(trim(take_until(text, '\n')), layout)) fields.push_back(std::move(*field));
  }
  return fields;
}

const Field* find_field(const std::vector<Field>& fields, std::string_view name) {
  const auto found = std::ranges::find_if(fields, [&](const Field& field) { return field.name == name; });
  return found == fields.end() ? nullptr : &*found;
}

bool EventFormat::may_print_symbols() const {
  std::string_view rest = print_format;
  while (take_until(rest, '%'), !rest.empty()) {
    const size_t type = rest.find_first_not_of("-#*.0123456789");
    if (type != rest.npos && rest[type] == 'p') return true;
  }
  return kind != EventKind::tracepoint || find(kOwnStackField) != nullptr;
}

EventFormat EventFormat::parse(std::string_view system, std::string_view text, const PageLayout& layout) {
  constexpr std::string_view kPrintFormat = "\nprint fmt: ";
  EventFormat format;
  format.system = system;
  format.text = text;
  format.name = value_after(text, "name:");
  const auto id = parse_number<uint16_t>(value_after(text, "ID:"));
  if (format.name.empty() || !id) throw Error("an event format of '" + format.system + "' has no name or no ID");
  format.id = *id;

  const size_t print_start = text.find(kPrintFormat);
  if (print_start != text.npos) format.print_format = trim(text.substr(print_start + kPrintFormat.size()));
  for (Field& field : parse_fields(text.substr(0, print_start), layout))
    (field.name.starts_with("common_") ? format.common_fields : format.fields).push_back(std::move(field));

  if (const Field* presence = format.find(kPresenceField)) {
    for (uint32_t i = 0; i < format.fields.size(); ++i) {
      format.fields[i].presence_offset = presence->offset + i / 8;
      format.fields[i].presence_mask = 1 << i % 8;
    }
  }

  format.kind = kind_of(format);
  for (Field& field : format.fields) {
    // A kernel stack declares 8 callers and stores as many as it has.
    if (format.kind == EventKind::kernel_stack && field.name == "caller") field.storage = Field::Storage::trailing;
  }
  return format;
}

const Field* EventFormat::find(std::string_view field_name) const {
  const Field* own = find_field(fields, field_name);
  return own != nullptr ? own : find_field(common_fields, field_name);
}

}  // namespace zond
