#include "plan/uprobe_sites.h"

#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "base/strings.h"

namespace zond {
namespace {

std::string translate_symbol(std::string expression, const Binary& binary, uint64_t address) {
  const size_t start = expression.find('@');
  if (start == expression.npos || contains(expression, "\"")) return expression;
  const std::string_view name = root_of(std::string_view(expression).substr(start + 1));
  if (!is_identifier(name)) return expression;
  const size_t end = std::min(expression.find(')', start), expression.size());
  std::string_view plus = std::string_view(expression).substr(start + 1 + name.size(), end - start - 1 - name.size());
  Location location = locate_symbol(binary, name, address);
  if (!location.is_known()) throw Error(fmt::format("{} has no variable '{}'", binary.name(), name));
  take_prefix(plus, "+");
  const int base = take_prefix(plus, "0x") ? 16 : 10;
  const auto offset = plus.empty() ? 0 : parse_number<int64_t>(plus, base);
  if (!offset) throw UsageError("bad probe: expected an offset after @" + std::string(name));
  location.offset += *offset;
  return expression.replace(start, end - start, location.fetch());
}

// A definition is split at spaces and cut at '#', and has no quoting.
std::string path_in_definitions(const FoundBinary& found, Selection& selection) {
  const std::string& path = found.probe_path;
  const auto is_plain = [](char c) { return is_identifier_char(c) || contains("/.-+@~=,", {&c, 1}); };
  if (std::all_of(path.begin(), path.end(), is_plain)) return path;
  auto& held = selection.held_files;
  if (!includes(held, path)) held.push_back(path);
  return fmt::format("/proc/self/fd/{}",
                     kFirstHeldDescriptor + (std::find(held.begin(), held.end(), path) - held.begin()));
}

void anchor_at(std::string_view place, std::vector<FetchArgument>& arguments, std::string_view program_counter) {
  const std::string_view hex = place.substr(place.rfind(":0x") + 3);
  const int64_t place_offset = parse_number<int64_t>(hex.substr(0, hex.find('(')), 16).value_or(0);
  for (FetchArgument& argument : arguments) {
    std::string& text = argument.definition;
    const size_t start = text.find("@+");
    if (start == text.npos || contains(text, "\"")) continue;
    if (program_counter.empty()) {
      throw Error("'" + argument.typed + "' cannot be read at this function's return, which is not in its own file",
                  "read it at the entry, by a probe without %return");
    }
    char* end = nullptr;
    const int64_t offset = std::strtoll(&text[start + 2], &end, 0);
    text.replace(start, end - &text[start], fmt::format("{:+}({})", offset - place_offset, program_counter));
  }
}

// What must be the same for the kernel, and for the analyses, to take two probes as one event.
bool are_alike(const DynamicProbe& a, const DynamicProbe& b) {
  const auto type_of = [](const FetchArgument& argument) {
    const size_t colon = argument.definition.rfind(':');
    return std::pair(argument.name, colon == std::string::npos ? "" : argument.definition.substr(colon));
  };
  const auto same_type = [&](const FetchArgument& x, const FetchArgument& y) { return type_of(x) == type_of(y); };
  return a.at_return == b.at_return && a.event.role == b.event.role && a.event.condition == b.event.condition &&
         a.event.is_silent == b.event.is_silent && a.event.pairing == b.event.pairing &&
         a.event.key_offset == b.event.key_offset && a.event.values == b.event.values &&
         std::equal(a.arguments.begin(), a.arguments.end(), b.arguments.begin(), b.arguments.end(), same_type);
}

void absorb(DynamicProbe& kept, const DynamicProbe& other) {
  kept.event.jumps_to_itself |= other.event.jumps_to_itself;
  kept.event.may_return_unseen |= other.event.may_return_unseen;
  add_place_to(kept, {other.place, other.arguments});
  for (const ProbePlace& place : other.more_places) add_place_to(kept, place);
}

}  // namespace

void anchor_variables(const FoundBinary& found, Selection& selection, size_t first) {
  const std::string file = path_in_definitions(found, selection) + ":";
  for (size_t i = first; i < selection.dynamic_probes.size(); ++i) {
    DynamicProbe& probe = selection.dynamic_probes[i];
    const auto anchor = [&](const std::string& place, std::vector<FetchArgument>& arguments) {
      const bool is_there = !probe.at_return && place.starts_with(file);
      anchor_at(place, arguments, is_there ? found.binary->architecture().program_counter : "");
    };
    anchor(probe.place, probe.arguments);
    for (ProbePlace& place : probe.more_places) anchor(place.place, place.arguments);
  }
}

void add_place_to(DynamicProbe& probe, const ProbePlace& place) {
  const auto is_same = [&](const ProbePlace& known) { return known.place == place.place; };
  if (place.place != probe.place && std::none_of(probe.more_places.begin(), probe.more_places.end(), is_same))
    probe.more_places.push_back(place);
}

void require_uprobes(const Kernel& kernel, const Probe& probe) {
  if (kernel.files.has("uprobe_events")) return;
  throw Error("'" + probe.typed + "' needs a uprobe, and this kernel was built without CONFIG_UPROBE_EVENTS");
}

std::string uprobe_place(const FoundBinary& found, uint64_t address, Selection& selection) {
  const auto offset = found.binary->elf().file_offset_of(address);
  if (!offset) throw found.binary->elf().damaged(fmt::format("the address {:#x} is in none of its segments", address));
  if (!includes(selection.binaries, found.binary)) selection.binaries.push_back(found.binary);
  selection.probed_files.insert(found.probe_path);
  return fmt::format("{}:{:#x}", path_in_definitions(found, selection), *offset);
}

Location locate_symbol(const Binary& binary, std::string_view name, uint64_t address) {
  const ElfSymbol* found = nullptr;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (symbol.is_function || symbol.name != name) continue;
    if (found != nullptr && found->address != symbol.address)
      return Location::unknown("several variables have its name");
    found = &symbol;
  }
  return found != nullptr ? binary.locate_static(found->address, address) : Location::unknown("it has no symbol");
}

FetchSyntax uprobe_fetch_syntax(const Probe& probe, const Binary& binary, uint64_t address,
                                const std::string& result_operand) {
  return [&probe, &binary, address, result_operand](const Value& value, ProbeSite& site) {
    if (value.uses_return_value() && !site.is_function_start) {
      throw UsageError("bad probe: $retval needs a whole function, which '" + probe.where + "' is not");
    }
    std::string expression = translate_symbol(value.expression, binary, address);
    const bool is_at_exit = value.uses_return_value() || (probe.at_return && !contains(expression, "$arg"));
    replace_all(expression, "$retval", result_operand);
    expression = replace_numbered_arguments(expression, binary.architecture());
    const std::string type = !value.type.empty() ? ":" + value.type : value.expression == "$retval" ? ":s32" : "";
    (is_at_exit ? site.at_exit : site.at_entry).push_back({value.name, expression + type, value.typed});
  };
}

void merge_like_probes(Selection& selection, size_t first) {
  auto& probes = selection.dynamic_probes;
  std::vector<DynamicProbe> kept;
  std::multimap<std::string, std::pair<size_t, size_t>> calls;  // by name: where each is in `kept`, and its length
  for (size_t start = first, end = first; start < probes.size(); start = end) {
    while (end < probes.size() && probes[end].event.call == probes[start].event.call) ++end;
    auto [like, none] = calls.equal_range(probes[start].event.name);
    like = std::find_if(like, none, [&](const auto& call) {
      const DynamicProbe* known = &kept[call.second.first];
      return std::equal(known, known + call.second.second, probes.data() + start, probes.data() + end, are_alike);
    });
    if (like == none) {
      calls.emplace(probes[start].event.name, std::pair(kept.size(), end - start));
      kept.insert(kept.end(), probes.data() + start, probes.data() + end);
      continue;
    }
    for (size_t i = start; i < end; ++i) absorb(kept[like->second.first + i - start], probes[i]);
  }
  probes.resize(first);
  probes.insert(probes.end(), kept.begin(), kept.end());
}

}  // namespace zond
