#include "probe/watchpoint.h"

#include <bit>

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

std::optional<uint64_t> decimal_or_hex(std::string_view text) {
  const bool is_hex = take_prefix(text, "0x");
  return parse_number(text, is_hex ? 16 : 10);
}

// Removes the last `mark` and what follows it, and returns the latter.
std::optional<std::string_view> take_suffix(std::string_view& text, char mark) {
  const size_t at = text.rfind(mark);
  if (at == text.npos) return std::nullopt;
  const std::string_view suffix = text.substr(at + 1);
  text = text.substr(0, at);
  return suffix;
}

}  // namespace

std::optional<Watchpoint> Watchpoint::of(const Probe& probe) {
  std::string_view rest = probe.where;
  if (probe.raw || !take_prefix(rest, "watch:")) return std::nullopt;
  const auto fail = [&](const std::string& problem) {
    return UsageError(
        "bad probe '" + probe.typed + "': " + problem,
        "a watchpoint is like watch:vm_swappiness, watch:jiffies/8:rw, watch:./app:counter or watch:0xADDR/4");
  };
  if (probe.at_return) throw fail("a watchpoint has no return");
  if (rest.ends_with(":r")) throw fail("the hardware cannot watch reads alone; :rw watches reads and writes");

  Watchpoint watch{.offset = probe.offset.value_or(0), .sees_reads = rest.ends_with(":rw")};
  if (watch.sees_reads || rest.ends_with(":w")) take_suffix(rest, ':');
  if (const size_t colon = rest.find(':'); colon != rest.npos) watch.binary = take_until(rest, ':');
  if (const auto size = take_suffix(rest, '/')) {
    watch.size = parse_number<uint32_t>(*size);
    if (!std::has_single_bit(watch.size.value_or(0)) || watch.size > 8U)
      throw fail("the hardware watches 1, 2, 4 or 8 bytes");
  }
  if (const auto text = take_suffix(rest, '+')) {
    const auto offset = decimal_or_hex(*text);
    if (!offset) throw fail("expected an offset, such as 16 or 0x10");
    watch.offset += *offset;
  }
  if (rest.empty()) throw fail("it names no variable");
  watch.variable = rest;
  if (!rest.starts_with("0x")) return watch;
  watch.address = decimal_or_hex(rest);
  if (!watch.address || !watch.binary.empty()) throw fail("an address is in hex, and stands without a program");
  return watch;
}

}  // namespace zond
