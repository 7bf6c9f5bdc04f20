// The bytes that a probe or --decode has fetched from a traced program, under every form. The first byte chooses the
// form, the second the target and the way that the value was fetched, and the rest is the record.
#include <fmt/core.h>

#include "decode/forms/forms.h"
#include "fuzzing.h"
#include "output/hits/typed_values.h"

namespace zond {
namespace {

constexpr size_t kPartsOfValue = 24;

// After a number and a length come the parts, of which every second one may be text. The fetched bytes take the rest.
EventFormat format_with_parts(const PageLayout& layout, bool has_texts) {
  std::string text =
      "name: p\nID: 1\nformat:\n"
      "\tfield:u64 number;\toffset:0;\tsize:8;\tsigned:0;\n"
      "\tfield:s32 length;\toffset:8;\tsize:4;\tsigned:1;\n"
      "\tfield:__data_loc u8[] bytes;\toffset:12;\tsize:4;\tsigned:0;\n";
  for (size_t part = 0; part < kPartsOfValue; ++part) {
    text += fmt::format("\tfield:{} part{};\toffset:{};\tsize:4;\tsigned:0;\n",
                        has_texts && part % 2 == 1 ? "__data_loc char[]" : "u32", part, 16 + 4 * part);
  }
  return EventFormat::parse("zond", text, layout);
}

std::vector<Form> all_forms() {
  std::vector<Form> all;
  for (const std::span<const Form> forms : {plain_forms(), address_forms(), path_forms(), system_call_forms()})
    all.insert(all.end(), forms.begin(), forms.end());
  return all;
}

void show_value(const Form& form, uint8_t choices, std::string record) {
  const auto chooses = [&](int bit) { return (choices >> bit & 1) != 0; };
  constexpr const char* kMachines[] = {"x86_64", "aarch64", "armv7l", "ppc"};
  TraceInfo info;
  info.machine = kMachines[choices % 4];
  info.layout = {.big_endian = choices % 4 == 3, .long_size = choices % 4 < 2 ? 8U : 4U};
  ProbeValue value{.name = "value",
                   .style = {.kind = chooses(2) ? ValueStyle::Kind::text : ValueStyle::Kind::integer},
                   .field = chooses(2) ? "bytes" : "number",
                   .length_field = chooses(3) ? "length" : "",
                   .form = {std::string(form.name)}};
  for (size_t part = 0; chooses(4) && part < kPartsOfValue; ++part)
    value.form.parts.push_back(fmt::format("part{}", part));
  static std::map<uint8_t, EventFormat> formats;  // Parsing one takes longer than all the rest.
  if (!formats.contains(choices)) formats[choices] = format_with_parts(info.layout, chooses(5));
  const TypedValue typed(value, formats[choices]);

  TextBuffer out;
  TextBuffer scratch;
  put_typed_text(out, typed, record, info, scratch);
  JsonWriter json(out);
  put_typed_json(json, typed, record, info, scratch);
  if (out.view().find('\x1b') != std::string_view::npos) __builtin_trap();
  if (typed.may_have_excess()) typed.erase_excess(record);
}

}  // namespace
}  // namespace zond

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::vector<zond::Form> kForms = zond::all_forms();
  if (size >= 2) zond::show_value(kForms[data[0] % kForms.size()], data[1], {data + 2, data + size});
  return 0;
}
