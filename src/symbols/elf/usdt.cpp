#include "symbols/elf/usdt.h"

#include "base/strings.h"

namespace zond {
namespace {

constexpr uint32_t kStapsdtNote = 3;

std::optional<int64_t> parse_assembler_number(std::string_view text) {
  text = trim(text);
  take_prefix(text, "#");
  const bool is_negative = take_prefix(text, "-");
  const int base = take_prefix(text, "0x") ? 16 : 10;
  const auto number = parse_number(text, base);
  if (!number) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - *number : *number);
}

Operand operand_register(std::string_view name, const Architecture& architecture) {
  name = trim(name);
  take_prefix(name, "%");
  const auto number = architecture.find_register(name);
  return number ? architecture.fetch_register(*number) : Operand();
}

// `counter`, `8+counter` or `counter+8`.
std::optional<Location> locate_symbol_sum(std::string_view sum, const SymbolLocator& locate) {
  std::string_view symbol;
  int64_t offset = 0;
  for (const std::string_view term : split(sum, '+')) {
    if (const auto number = parse_assembler_number(term)) {
      offset += *number;
    } else if (!std::exchange(symbol, term).empty()) {
      return std::nullopt;
    }
  }
  Location location = locate(symbol);
  location.offset += offset;
  return location.is_known() ? std::optional(location) : std::nullopt;
}

// `$5`, `%eax`, `-8(%rbp)` or `counter(%rip)`.
std::optional<Location> locate_x86_operand(std::string_view text, const Architecture& architecture,
                                           const SymbolLocator& locate) {
  if (take_prefix(text, "$")) {
    const auto number = parse_assembler_number(text);
    return number ? std::optional(Location::constant(*number)) : std::nullopt;
  }
  if (text.starts_with('%')) {
    const Operand operand = operand_register(text, architecture);
    return operand.empty() ? std::nullopt : std::optional(Location::computed(operand));
  }
  const std::string_view displacement = take_until(text, '(');
  const std::string_view base = take_until(text, ')');
  if (base.empty() || base == "%rip") return locate_symbol_sum(displacement, locate);
  const Operand operand = contains(base, ",") ? Operand() : operand_register(base, architecture);
  const auto offset = displacement.empty() ? 0 : parse_assembler_number(displacement);
  return operand.empty() || !offset ? std::nullopt : std::optional(Location::memory(operand, *offset));
}

// `5`, `#5`, `x0`, `[sp]` or `[fp, #-8]`.
std::optional<Location> locate_arm_operand(std::string_view text, const Architecture& architecture) {
  if (const auto number = parse_assembler_number(text)) return Location::constant(*number);
  if (text == "xzr" || text == "wzr") return Location::constant(0);
  if (!take_prefix(text, "[")) {
    const Operand operand = operand_register(text, architecture);
    return operand.empty() ? std::nullopt : std::optional(Location::computed(operand));
  }
  std::string_view inside = take_until(text, ']');
  const Operand operand = operand_register(take_until(inside, ','), architecture);
  const auto offset = inside.empty() ? 0 : parse_assembler_number(inside);
  return operand.empty() || !offset ? std::nullopt : std::optional(Location::memory(operand, *offset));
}

}  // namespace

std::vector<UsdtSite> usdt_sites(const ElfFile& elf) {
  const size_t word = elf.architecture().word_size;
  const auto base = elf.section(".stapsdt.base");
  std::vector<UsdtSite> sites;
  for (const ElfNote& note : elf.notes()) {
    if (note.owner != "stapsdt" || note.type != kStapsdtNote) continue;
    if (note.content.size() < 3 * word + 3) throw elf.damaged("a USDT note is cut short");
    const auto number = [&](size_t index) { return load_unsigned(note.content.data() + index * word, word, false); };
    // Prelinking moves the sections, and leaves the notes as they were.
    const uint64_t moved_by = base ? base->address - number(1) : 0;
    std::string_view texts = note.content.substr(3 * word);
    sites.push_back({.provider = std::string(take_until(texts, '\0')),
                     .name = std::string(take_until(texts, '\0')),
                     .address = number(0) + moved_by,
                     .semaphore = number(2) != 0 ? number(2) + moved_by : 0,
                     .operands = split_usdt_operands(take_until(texts, '\0'))});
    if (number(0) == 0) sites.pop_back();  // The linker has dropped its function.
  }
  return sites;
}

std::vector<std::string> split_usdt_operands(std::string_view text) {
  std::vector<std::string> operands;
  for (const std::string_view word : split_words(text)) {
    if (!operands.empty() && operands.back().ends_with(',')) {
      operands.back() += " " + std::string(word);  // ARM writes "[sp, 12]".
    } else {
      operands.emplace_back(word);
    }
  }
  return operands;
}

UsdtArgument parse_usdt_operand(std::string_view operand, const Architecture& architecture,
                                const SymbolLocator& locate) {
  ValueStyle style{.kind = ValueStyle::Kind::integer, .bits = 8 * architecture.word_size};
  std::string_view text = operand;
  if (contains(text, "@")) {
    std::string_view size = take_until(text, '@');
    style.is_signed = take_prefix(size, "-");
    if (size.ends_with('f')) {
      style.kind = ValueStyle::Kind::floating;
      size.remove_suffix(1);
    }
    style.bits = 8 * parse_number<uint8_t>(size).value_or(0);
  }
  style.is_hex = !style.is_signed && style.bits == 8 * architecture.word_size;  // Most often it is a pointer.
  const auto location = architecture.instruction_set == InstructionSet::x86_64
                            ? locate_x86_operand(text, architecture, locate)
                            : locate_arm_operand(text, architecture);
  return {location.value_or(Location::unknown("a probe cannot fetch the operand " + std::string(text))), style};
}

}  // namespace zond
