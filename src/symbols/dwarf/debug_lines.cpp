// The part of DebugInfo that reads line tables.
#include <fmt/core.h>

#include <map>
#include <set>

#include "base/glob.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/dwarf_entries.h"
#include "symbols/file_source.h"

namespace zond {
namespace {

struct LineRow {
  uint64_t address = 0;
  std::string_view path;
  int line = 0;
  bool ends_prologue = false;
};

// The rows that start a statement, by address.
template <typename Visit>
void for_each_statement(Dwarf_Die unit, Visit visit) {
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  for (size_t i = 0; i < count; ++i) {
    Dwarf_Line* line = dwarf_onesrcline(lines, i);
    bool is_statement = false;
    bool is_end = false;
    dwarf_linebeginstatement(line, &is_statement);
    dwarf_lineendsequence(line, &is_end);
    const char* path = dwarf_linesrc(line, nullptr, nullptr);
    if (!is_statement || is_end || path == nullptr) continue;
    LineRow row{.path = path};
    dwarf_lineaddr(line, &row.address);
    dwarf_lineno(line, &row.line);
    dwarf_lineprologueend(line, &row.ends_prologue);
    if (row.line > 0) visit(row);
  }
}

std::string_view directory_of_unit(Dwarf_Die unit) { return text_attribute(unit, DW_AT_comp_dir); }

bool is_end_of_path(std::string_view end, std::string_view path, std::string_view directory) {
  take_prefix(end, "./");
  if (base_name(end) != base_name(path)) return false;
  const std::string whole = path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", directory, path);
  return whole == end || whole.ends_with("/" + std::string(end));
}

std::string_view file_of_unit(Dwarf_Die entry, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute_name, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  const char* path = dwarf_filesrc(files, index, nullptr, nullptr);
  return path != nullptr ? path : "";
}

// Whether a unit can have code from the file. That of a .c file is in its own unit, which spares reading the lines
// of a kernel's thousands of others.
bool is_named_after(Dwarf_Die unit, std::string_view file) {
  return is_end_of_path(file, text_attribute(unit, DW_AT_name), directory_of_unit(unit));
}

}  // namespace

// The first instruction of a line may also be the first of a function that the line calls and that is inlined.
std::optional<CodePlace> DebugInfo::place_in_file(uint64_t address, std::string_view path, int line) const {
  const std::vector<const void*> chain = functions_at(address);
  if (chain.empty()) return std::nullopt;
  CodePlace place{address, chain.front(), chain.front()};
  uint64_t nearest = 0;
  for (const void* instance : chain) {
    const Dwarf_Die entry = entry_at(dwarf_, instance).value();
    const uint64_t declared = number_attribute(entry, DW_AT_decl_line).value_or(0);
    if (base_name(file_of_unit(entry, DW_AT_decl_file)) == base_name(path) && declared >= nearest &&
        declared <= static_cast<uint64_t>(line)) {
      nearest = declared;
      place.instance = instance;
    }
  }
  return place;
}

std::vector<CodePlace> DebugInfo::places_of_line(std::string_view file, int line) const {
  std::map<const void*, CodePlace> first_in_instance;
  std::set<int> lines;
  std::set<std::string_view> other_files;
  const auto search = [&](Dwarf_Die unit) {
    const std::string_view directory = directory_of_unit(unit);
    for_each_statement(unit, [&](const LineRow& row) {
      if (!is_end_of_path(file, row.path, directory)) {
        other_files.insert(base_name(row.path));
        return;
      }
      lines.insert(row.line);
      const auto place = row.line == line ? place_in_file(row.address, row.path, line) : std::nullopt;
      if (!place) return;
      // Code that the compiler has moved out of the way lies before the function, and is not where the line starts.
      Dwarf_Die function = entry_at(dwarf_, place->function).value();
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      dwarf_ranges(&function, 0, &base, &start, &end);
      const auto [known, is_new] = first_in_instance.emplace(place->instance, *place);
      if (!is_new && known->second.address < start) known->second = *place;
    });
  };
  for_each_unit(dwarf_, [&](Dwarf_Die unit) {
    if (is_named_after(unit, file)) search(unit);
  });
  if (lines.empty()) for_each_unit(dwarf_, search);

  if (lines.empty()) {
    NearMatches near(base_name(file));
    for (const std::string_view other : other_files) near.consider(other);
    throw Error(fmt::format("{} has no code from a file named {}", name_, file), near.question());
  }
  if (first_in_instance.empty()) {
    std::vector<std::string> nearest;
    if (const auto before = lines.lower_bound(line); before != lines.begin())
      nearest.push_back(std::to_string(*std::prev(before)));
    if (const auto after = lines.upper_bound(line); after != lines.end()) nearest.push_back(std::to_string(*after));
    throw Error(fmt::format("line {} of {} has no code in {}", line, file, name_),
                "the nearest with code: " + join(nearest, " and "));
  }
  std::map<uint64_t, CodePlace> by_address;
  for (const auto& [instance, place] : first_in_instance) by_address.emplace(place.address, place);
  std::vector<CodePlace> places;
  places.reserve(by_address.size());
  for (const auto& [address, place] : by_address) places.push_back(place);
  return places;
}

std::vector<SourceLine> DebugInfo::lines_in(std::string_view file_pattern) const {
  const Glob glob(file_pattern);
  std::set<SourceLine> lines;
  const auto search = [&](Dwarf_Die unit) {
    const std::string_view directory = directory_of_unit(unit);
    for_each_statement(unit, [&](const LineRow& row) {
      const bool is_exact = is_end_of_path(file_pattern, row.path, directory);
      if ((is_exact || glob.matches(base_name(row.path))) && unit_at(row.address) != nullptr)
        lines.insert({std::string(is_exact ? file_pattern : base_name(row.path)), row.line});
    });
  };
  for_each_unit(dwarf_, [&](Dwarf_Die unit) {
    if (is_named_after(unit, file_pattern)) search(unit);
  });
  if (lines.empty()) for_each_unit(dwarf_, search);
  return {lines.begin(), lines.end()};
}

std::vector<SourceLine> DebugInfo::lines_between(uint64_t start, uint64_t end) const {
  std::set<SourceLine> lines;
  if (const auto unit = entry_at(dwarf_, unit_at(start))) {
    for_each_statement(*unit, [&](const LineRow& row) {
      if (row.address >= start && row.address < end) lines.insert({std::string(base_name(row.path)), row.line});
    });
  }
  return {lines.begin(), lines.end()};
}

std::optional<uint64_t> DebugInfo::end_of_prologue(uint64_t start, uint64_t end) const {
  std::optional<uint64_t> second;
  std::optional<uint64_t> marked;
  if (const auto unit = entry_at(dwarf_, unit_at(start))) {
    for_each_statement(*unit, [&](const LineRow& row) {
      if (row.address <= start || row.address >= end) return;
      if (!second) second = row.address;
      if (!marked && row.ends_prologue) marked = row.address;
    });
  }
  return marked ? marked : second;
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) const {
  auto unit = entry_at(dwarf_, unit_at(address));
  Dwarf_Line* row = unit ? dwarf_getsrc_die(&*unit, address) : nullptr;
  const char* path = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  if (path == nullptr) return {};
  SourceLine position{std::string(base_name(path))};
  dwarf_lineno(row, &position.line);

  std::vector<SourceFrame> frames;
  const std::vector<const void*> chain = functions_at(address);
  for (size_t i = chain.size(); i > 1; --i) {
    const Dwarf_Die copy = entry_at(dwarf_, chain[i - 1]).value();
    frames.push_back({name_of({.instance = copy.addr}), position});
    position = {std::string(base_name(file_of_unit(copy, DW_AT_call_file))),
                static_cast<int>(number_attribute(copy, DW_AT_call_line).value_or(0))};
  }
  frames.push_back({"", position});
  return frames;
}

}  // namespace zond
