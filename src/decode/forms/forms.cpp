#include "decode/forms/forms.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "decode/print/kernel_printf.h"

namespace zond {
namespace {

// Of a byte in a string of C.
struct alignas(8) Spelling {
  std::array<char, 4> text{};
  uint8_t size = 0;
  bool is_short_number = false;
};

constexpr Spelling in_octal(size_t byte, uint8_t digits) {
  Spelling spelling{{'\\'}, static_cast<uint8_t>(digits + 1), digits < 3};
  for (size_t i = digits; i > 0; --i, byte /= 8) spelling.text[i] = static_cast<char>('0' + byte % 8);
  return spelling;
}

constexpr auto kSpellings = [] {
  std::array<Spelling, 256> all;
  for (size_t byte = 0; byte < all.size(); ++byte) {
    all[byte] = byte >= ' ' && byte <= '~' ? Spelling{{static_cast<char>(byte)}, 1}
                                           : in_octal(byte, byte < 8    ? 1
                                                            : byte < 64 ? 2
                                                                        : 3);
  }
  for (const char* pair : {"\"\"", "\\\\", "\nn", "\rr", "\tt", "\ff", "\vv"})
    all[static_cast<uint8_t>(pair[0])] = {{'\\', pair[1]}, 2};
  return all;
}();

bool show_unsigned(TextBuffer& out, const FormInput& input) { return out.put_unsigned(input.number), true; }

bool show_errno(TextBuffer& out, const FormInput& input) {
  const std::string name = input.value.style().name_of(input.number);
  return name.empty() ? out.put_signed(static_cast<int64_t>(input.number)) : out.put(name), true;
}

bool show_symbol(TextBuffer& out, const FormInput& input) {
  const KernelSymbol* symbol = input.info.symbols.find(input.number);
  if (symbol != nullptr) out.put(symbol->name);
  const uint64_t rest = input.number - (symbol != nullptr ? symbol->address : 0);
  if (symbol != nullptr && rest == 0) return true;
  out.put(symbol != nullptr ? "+0x" : "0x");
  return out.put_hex(rest), true;
}

bool show_hex(TextBuffer& out, const FormInput& input) {
  put_hex_bytes(out, input.bytes, '\0');
  if (input.value.is_cut(input.record)) out.put("...");
  return true;
}

bool show_strings(TextBuffer& out, const FormInput& input) {
  const Strings strings = strings_in(input.value, input.record);
  out.put('[');
  for (const auto& text : strings.texts) {
    if (&text != strings.texts.data()) out.put(", ");
    text ? put_c_string(out, *text) : out.put('?');
  }
  return out.put(strings.has_more ? ", ...]" : "]"), true;
}

// After the null pointer of an argv comes the environment.
void erase_later_strings(const TypedValue& value, std::string& record) {
  for (size_t i = 2 * strings_in(value, record).texts.size() + 1; value.part(i) != nullptr; i += 2)
    erase_bytes(record, value.part(i)->bytes(record), 0);
}

constexpr Form kPlainForms[] = {
    {.name = "be16", .show = show_unsigned, .network_bytes = 2},
    {.name = "be32", .show = show_unsigned, .network_bytes = 4},
    {.name = "be64", .show = show_unsigned, .network_bytes = 8},
    {"errno", show_errno},
    {"symbol", show_symbol},
    {"hex", show_hex},
    {.name = "strings", .show = show_strings, .needs_only_parts = true, .erase_excess = erase_later_strings}};

}  // namespace

uint64_t FormInput::number_at(size_t offset, size_t size) const {
  return offset + size > bytes.size() ? 0 : load_unsigned(&bytes[offset], size, needs_swap(info.layout.big_endian));
}

std::optional<uint64_t> FormInput::part_number(size_t index) const {
  const Field* field = value.part(index);
  if (field == nullptr || !field->is_in(record)) return std::nullopt;
  if (field->shape == Field::Shape::integer) return field->integer(record);
  const ByteView content = field->bytes(record);
  return content.size() < 4 ? std::nullopt : std::optional(load_unsigned(content.data(), 4, field->swap));
}

std::optional<std::string_view> FormInput::part_text(size_t index) const {
  const Field* field = value.part(index);
  return field == nullptr || field->bytes(record).empty() ? std::nullopt : std::optional(field->string(record));
}

std::span<const Form> plain_forms() { return kPlainForms; }

const Form* find_form(std::string_view name) {
  if (name.empty()) return nullptr;
  static const auto kByName = [] {
    std::map<std::string_view, const Form*> all;
    for (const std::span<const Form> forms : {plain_forms(), address_forms(), path_forms(), system_call_forms()}) {
      for (const Form& form : forms) all.emplace(form.name, &form);
    }
    return all;
  }();
  const auto found = kByName.find(name);
  return found != kByName.end() ? found->second : nullptr;
}

Strings strings_in(const TypedValue& value, ByteView record) {
  Strings strings;
  for (size_t i = 0; value.part(i) != nullptr && value.part(i)->integer(record) != 0; i += 2) {
    const Field* text = value.part(i + 1);
    strings.has_more = text == nullptr;
    if (text != nullptr)
      strings.texts.push_back(text->bytes(record).empty() ? std::nullopt : std::optional(text->string(record)));
  }
  return strings;
}

void put_c_string(TextBuffer& out, std::string_view text) {
  char* at = out.reserve(4 * text.size() + 1);
  *at++ = '"';
  const Spelling* last = kSpellings.data() + ' ';
  for (const char character : text) {
    // A digit must not be taken for one of a short number before it.
    if (character >= '0' && character <= '7' && last->is_short_number) {
      at -= last->size;
      at = std::ranges::copy(in_octal(last - kSpellings.data(), 3).text, at).out;
    }
    last = &kSpellings[static_cast<uint8_t>(character)];
    std::memcpy(at, last->text.data(), last->text.size());
    at += last->size;
  }
  out.commit(at);
  out.put('"');
}

void erase_bytes(std::string& record, ByteView bytes, size_t kept) {
  if (bytes.size() > kept)
    std::fill_n(record.data() + (bytes.data() - record.data()) + kept, bytes.size() - kept, '\0');
}

}  // namespace zond
