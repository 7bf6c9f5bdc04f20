#include <fmt/format.h>

#include "engine/bpf/site.h"
#include "engine/engine.h"
#include "symbols/values/value_resolver.h"

namespace zond::bpf {
namespace {

constexpr std::string_view kCommonFields =
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n";

// With its texts, a record must fit in a page of a recording.
constexpr uint32_t kLargestRecord = 4000;
constexpr uint32_t kLeastTextRoom = 128;

bool has_text(const Field& field) { return field.storage == Field::Storage::data_loc; }

std::string conversion_of(const FetchType& type) {
  if (type.shape == FetchType::Shape::text) return R"(\"%s\")";
  if (type.shape == FetchType::Shape::bytes) return "%s";
  if (type.style == 'p') return "%pS";
  if (type.style == 'c') return "'%c'";
  return fmt::format("{}%{}{}", type.style == 'x' ? "0x" : "", type.size == 8 ? "L" : "",
                     type.style == 's' ? 'd' : type.style);
}

// The text of a format file, field by field.
class FormatText {
 public:
  void add(const std::string& name, const FetchType& type) {
    using Shape = FetchType::Shape;
    const bool is_place = name.starts_with("__probe_");
    const std::string number =
        is_place ? "unsigned long" : fmt::format("{}{}", type.style == 's' ? 's' : 'u', 8 * type.size);
    const std::string declaration = type.shape == Shape::text    ? "__data_loc char[] " + name
                                    : type.shape == Shape::bytes ? "__data_loc u8[] " + name
                                    : type.shape == Shape::array ? fmt::format("{} {}[{}]", number, name, type.count)
                                                                 : number + " " + name;
    size = (size + type.size - 1) / type.size * type.size;
    fields_ += fmt::format("\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n", declaration, size, type.size * type.count,
                           type.style == 's' ? 1 : 0);
    size += type.size * type.count;

    if (type.shape == Shape::array) {
      printed_ += fmt::format(" {}={{{}}}", name, join(std::vector(type.count, conversion_of(type)), ","));
      for (uint32_t i = 0; i < type.count; ++i) values_ += fmt::format(", REC->{}[{}]", name, i);
      return;
    }
    printed_ += !is_place                ? fmt::format(" {}={}", name, conversion_of(type))
                : name == kPlaceField    ? "(%lx)"
                : name == kReturnedField ? "(%lx"
                                         : " <- %lx)";
    values_ += type.shape == Shape::text ? ", __get_str(" + name + ")"
               : type.shape == Shape::bytes
                   ? fmt::format(", __print_hex_str(__get_dynamic_array({0}), __get_dynamic_array_len({0}))", name)
                   : ", REC->" + name;
  }

  EventFormat parse(const ProbeEvent& event, uint32_t id) const {
    return EventFormat::parse(event.system,
                              fmt::format("name: {}\nID: {}\nformat:\n{}{}\nprint fmt: \"{}\"{}\n", event.event, id,
                                          kCommonFields, fields_, printed_, values_),
                              {});
  }

  uint32_t size = kWord;

 private:
  std::string fields_;
  std::string printed_;
  std::string values_;
};

Record finish(ProbeEvent event, EventFormat format, uint32_t fixed_size) {
  const auto texts = static_cast<uint32_t>(std::ranges::count_if(format.fields, has_text));
  if (fixed_size + texts * kLeastTextRoom > kLargestRecord)
    throw EngineCannot("'" + event.typed + "' has more values than a record has room for");
  const uint32_t room = texts == 0 ? 0 : (kLargestRecord - in_words(fixed_size)) / texts / kWord * kWord;
  return {std::move(event), std::move(format), in_words(fixed_size), std::min(room, kLongestText)};
}

}  // namespace

uint32_t Record::size() const { return fixed_size + text_size * std::ranges::count_if(format.fields, has_text); }

uint32_t Record::text_offset(const Field& field) const {
  return fixed_size + text_size * std::count_if(format.fields.data(), &field, has_text);
}

FetchType FetchType::of(const FetchArgument& argument) {
  std::string_view rest = argument.type;
  const std::string_view name = take_until(rest, '[');
  const bool is_in_memory = !argument.operand.loads.empty() || argument.operand.base == Operand::Base::event_field;
  if (argument.value && is_path_type(name)) return {Shape::text, 4};
  if ((argument.value || argument.is_helper()) && name == kBytesType)
    return {.shape = Shape::bytes, .size = 4, .most_bytes = parse_number<uint32_t>(take_until(rest, ']')).value_or(0)};
  const bool is_task_name = argument.operand.base == Operand::Base::task_name;
  if (is_task_name ? !is_in_memory && (name.empty() || name == "string")
                   : is_in_memory && rest.empty() && (name == "string" || name == "ustring"))
    return {Shape::text, 4};

  FetchType type{.size = name == "char" ? 1 : kWord, .style = name == "char" ? 'c' : name == "symbol" ? 'p' : 'x'};
  const uint32_t bits = name.empty() ? 0 : parse_number<uint32_t>(name.substr(1)).value_or(0);
  const bool is_number = (bits == 8 || bits == 16 || bits == 32 || bits == 64) && contains("usx", name.substr(0, 1));
  if (is_number) type = {.size = bits / 8, .style = name[0]};
  if (!rest.empty()) {
    constexpr uint32_t kMostElements = 64;
    type.shape = Shape::array;
    type.count = parse_number<uint32_t>(take_until(rest, ']')).value_or(0);
    if (!is_in_memory || type.count > kMostElements) type.count = 0;
  }
  if (is_task_name || type.count == 0 || !(is_number || name.empty() || type.style != 'x'))
    throw EngineCannot("only tracefs can fetch '" + argument.typed + "'");
  return type;
}

Record record_of(ProbeEvent event, const std::vector<FetchArgument>& arguments, uint32_t id) {
  FormatText text;
  for (const FetchArgument& argument : arguments) text.add(argument.name, FetchType::of(argument));
  EventFormat format = text.parse(event, id);
  return finish(std::move(event), std::move(format), text.size);
}

Record record_of(ProbeEvent event, const Tracepoint& tracepoint, const std::vector<std::string>& wanted, uint32_t id) {
  EventFormat format = FormatText().parse(event, id);
  uint32_t size = kWord;
  for (const Field& field : tracepoint.fields) {
    // What a system call's arguments point to stays empty, as in tracefs unless it is asked for.
    if (field.holds_user_data() && size > kWord) size = std::max(size, field.offset + field.size);
    if (!includes(wanted, field.name)) continue;
    if ((field.storage != Field::Storage::fixed && !has_text(field)) || field.holds_user_data())
      throw EngineCannot(fmt::format("only tracefs can record the field {} of {}", field.name, tracepoint.name));
    format.fields.push_back(field);
    size = std::max(size, field.offset + field.size);
  }
  return finish(std::move(event), std::move(format), size);
}

}  // namespace zond::bpf
