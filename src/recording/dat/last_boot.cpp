#include "recording/dat/last_boot.h"

#include <fmt/core.h>

#include <map>

#include "base/strings.h"

namespace zond {
namespace {

// The kernel's image, or a module's code.
struct BootRegion {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  std::optional<uint64_t> moved_by;  // to add, for its place in the last boot

  bool holds_now(uint64_t address) const { return address >= start && address < end; }
  bool held_then(uint64_t address) const { return moved_by && holds_now(address - *moved_by); }
};

using BootRegions = std::map<std::string_view, BootRegion>;  // by module

// A module's data lies apart from its code, where nothing tells.
bool is_in_a_region(const KernelSymbol& symbol) { return symbol.module.empty() || symbol.is_code(); }

// A line of /proc/modules has the name first, and the address sixth.
std::optional<uint64_t> module_address(std::string_view modules, std::string_view name) {
  const std::vector<std::string_view> words = split_words(value_after(modules, std::string(name) + " "));
  std::string_view address = words.size() >= 5 ? words[4] : "";
  return take_prefix(address, "0x") ? parse_number(address, 16) : std::nullopt;
}

// The lines are "ADDRESS [kernel]" and "ADDRESS MODULE". The first kernels with the file had "text delta: N".
BootRegions boot_regions(std::string_view last_boot_info, std::string_view modules, const KernelSymbols& symbols) {
  BootRegions regions;
  for (const KernelSymbol& symbol : symbols.all()) {
    if (!is_in_a_region(symbol)) continue;
    BootRegion& region = regions[symbol.module];
    region.start = std::min(region.start, symbol.address);
    region.end = std::max(region.end, symbol.address + symbol.size);
  }
  if (const auto delta = parse_number<int64_t>(value_after(last_boot_info, "text delta:")))
    regions[""].moved_by = 0 - static_cast<uint64_t>(*delta);
  const KernelSymbol* text = symbols.find_by_name("_text");
  if (text == nullptr) text = symbols.find_by_name("_stext");
  for (const std::string_view line : split(last_boot_info, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    const auto then = words.size() == 2 ? parse_number(words[0], 16) : std::nullopt;
    if (!then) continue;
    if (words[1] == "[kernel]" && text != nullptr) regions[""].moved_by = *then - text->address;
    if (const auto now = module_address(modules, words[1])) regions[words[1]].moved_by = *then - *now;
  }
  return regions;
}

// Whether the address was in one region and is in another, or at another place of the same.
bool means_two_things(const BootRegions& regions, uint64_t address) {
  const auto now = std::ranges::find_if(regions, [&](auto& one) { return one.second.holds_now(address); });
  if (now == regions.end() || now->second.moved_by == 0U) return false;
  return std::ranges::any_of(regions, [&](auto& one) { return one.second.held_then(address); });
}

}  // namespace

void move_to_last_boot(std::string_view last_boot_info, std::string_view modules, bool has_both_boots,
                       TraceInfo& info) {
  if (last_boot_info.starts_with("# Current") || value_after(last_boot_info, "text delta:") == "0") return;
  const KernelSymbols symbols = info.symbols;
  const BootRegions regions = boot_regions(last_boot_info, modules, symbols);
  const auto places_of = [&](uint64_t address, const BootRegion* region) {
    std::vector<uint64_t> places;
    if (region != nullptr && region->moved_by) places.push_back(address + *region->moved_by);
    if (has_both_boots && !includes(places, address)) places.push_back(address);
    return places;
  };
  const auto is_ambiguous = [&](uint64_t address) { return has_both_boots && means_two_things(regions, address); };

  std::string kallsyms;
  for (const KernelSymbol& symbol : symbols.all()) {
    for (const uint64_t place :
         places_of(symbol.address, is_in_a_region(symbol) ? &regions.at(symbol.module) : nullptr)) {
      kallsyms += fmt::format("{:016x} {} {}", place, symbol.type, is_ambiguous(place) ? "?" : symbol.name);
      kallsyms += symbol.module.empty() ? "\n" : fmt::format("\t[{}]\n", symbol.module);
    }
  }
  std::string strings;
  const auto image = regions.find("");
  for (std::string_view line : split(info.strings.text(), '\n')) {
    const auto address = take_prefix(line, "0x") ? parse_number(take_until(line, ' '), 16) : std::nullopt;
    if (!address) continue;
    const bool is_in_image = image != regions.end() && image->second.holds_now(*address);
    for (const uint64_t place : places_of(*address, is_in_image ? &image->second : nullptr)) {
      if (!is_ambiguous(place)) strings += fmt::format("{:#x} {}\n", place, line);
    }
  }
  info.symbols = KernelSymbols(std::move(kallsyms));
  info.strings = KernelStrings(std::move(strings));
}

}  // namespace zond
