#include "resolve/kernel/function_lookup.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/near_matches.h"
#include "base/strings.h"
#include "probe/function_pattern.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {
namespace {

KernelSection init_section(const Kernel& kernel) { return {kernel.symbols.all(), "_sinittext", "_einittext"}; }

// ftrace lists names, so it does not say which of several namesakes it can trace. But its list is in the order of the
// addresses, so each of its lines lies between the nearest ones whose names are unique.
class ListedPlaces {
 public:
  ListedPlaces(const Kernel& kernel, const std::vector<const TraceableFunction*>& lines) : kernel_(kernel) {
    for (const TraceableFunction* line : lines) {
      for (const int direction : {-1, 1}) {
        for (const TraceableFunction* neighbour : neighbours(*line, direction)) addresses_[neighbour->name];
      }
    }
    if (addresses_.empty()) return;
    for (const KernelSymbol& symbol : kernel.symbols.all()) {
      if (const auto found = addresses_.find(symbol.name); found != addresses_.end())
        found->second.push_back(symbol.address);
    }
  }

  bool may_be(const TraceableFunction& line, const KernelSymbol& symbol) const {
    return line.module == symbol.module && symbol.address >= nearest_address(line, -1).value_or(0) &&
           symbol.address <= nearest_address(line, 1).value_or(UINT64_MAX);
  }

 private:
  std::vector<const TraceableFunction*> neighbours(const TraceableFunction& line, int direction) const {
    constexpr size_t kMostNeighbours = 8;
    const std::vector<TraceableFunction>& all = kernel_.functions;
    std::vector<const TraceableFunction*> found;
    for (size_t at = &line - all.data() + direction; at < all.size() && found.size() < kMostNeighbours;
         at += direction) {
      if (all[at].module != line.module) break;
      found.push_back(&all[at]);
    }
    return found;
  }

  std::optional<uint64_t> nearest_address(const TraceableFunction& line, int direction) const {
    for (const TraceableFunction* neighbour : neighbours(line, direction)) {
      if (const auto& addresses = addresses_.at(neighbour->name); addresses.size() == 1) return addresses.front();
    }
    return std::nullopt;
  }

  const Kernel& kernel_;
  std::unordered_map<std::string_view, std::vector<uint64_t>> addresses_;
};

[[noreturn]] void fail_for_no_match(const Kernel& kernel, const Probe& probe, const FunctionPattern& pattern) {
  const std::string message = "no kernel function matches '" + probe.where + "'";
  const auto& symbols = kernel.symbols.all();
  if (symbols.empty() && kernel.functions.empty())
    throw Error(message + ": this kernel lists no symbols", "it needs CONFIG_KALLSYMS");
  const std::string module = pattern.module();
  const auto is_in_module = [&](const KernelSymbol& symbol) { return symbol.module == module; };
  if (!module.empty() && !is_glob(module) && std::ranges::none_of(symbols, is_in_module)) {
    throw Error(message + ": no module '" + module + "' is loaded",
                "`lsmod` shows those that are; a driver that is built in has no module name\n"
                "nor is it a tracepoint of this kernel: `zond list '*:*'` shows those\n"
                "a program that is not in PATH needs a path, as in ./app:main");
  }
  if (kernel.symbols.find_by_name(pattern.name()) != nullptr && module.empty())
    throw Error("'" + probe.where + "' is a kernel symbol, but not the start of a function");

  std::string stem = pattern.name();
  std::erase_if(stem, [](char c) { return c == '*' || c == '?'; });
  NearMatches near(stem);
  for (const TraceableFunction& function : kernel.functions) near.consider(function.name);
  for (const KernelSymbol& symbol : symbols) {
    const bool is_unlisted = kernel.functions.empty() || &kernel.symbols.aliases_of(symbol).front() != &symbol;
    if (symbol.is_code() && is_unlisted) near.consider(symbol.name);
  }
  const std::string question = near.question();
  const size_t first_word_end = stem.find('_', stem.find_first_not_of('_'));
  const std::string wider = first_word_end == stem.npos ? stem.substr(0, 4) : stem.substr(0, first_word_end);
  throw Error(message,
              (question.empty() ? "it may have been inlined, or be in a module that is not loaded." : question) +
                  "  `zond list " + shell_quote(wider + "*") + "` shows them all");
}

}  // namespace

void skip_notrace_namesakes(const Kernel& kernel, FunctionMatches& matches) {
  struct Namesakes {
    std::vector<const KernelSymbol*> symbols;
    std::vector<const TraceableFunction*> lines;
  };
  std::unordered_map<std::string_view, Namesakes> by_name;
  for (const KernelSymbol* symbol : matches.symbols)
    by_name[kernel.symbols.aliases_of(*symbol).front().name].symbols.push_back(symbol);
  for (const TraceableFunction* line : matches.traceable) by_name[line->name].lines.push_back(line);
  std::erase_if(by_name, [](const auto& entry) {
    return entry.second.lines.empty() || entry.second.symbols.size() <= entry.second.lines.size();
  });

  std::vector<const TraceableFunction*> doubtful;
  for (const auto& [name, namesakes] : by_name)
    doubtful.insert(doubtful.end(), namesakes.lines.begin(), namesakes.lines.end());
  const ListedPlaces places(kernel, doubtful);
  std::unordered_set<const KernelSymbol*> skipped;
  for (const auto& entry : by_name) {
    const Namesakes& namesakes = entry.second;
    std::vector<const KernelSymbol*> unlisted = namesakes.symbols;
    std::erase_if(unlisted, [&](const KernelSymbol* symbol) {
      return std::ranges::any_of(namesakes.lines, [&](auto* line) { return places.may_be(*line, *symbol); });
    });
    // If too few are left, the list was not in order, and the kernel has to decide.
    if (namesakes.symbols.size() - unlisted.size() >= namesakes.lines.size())
      skipped.insert(unlisted.begin(), unlisted.end());
  }
  matches.skipped +=
      std::erase_if(matches.symbols, [&](const KernelSymbol* symbol) { return skipped.contains(symbol); });
}

FunctionMatches find_kernel_functions(const Kernel& kernel, const Probe& probe) {
  const FunctionPattern pattern(probe.where);
  FunctionMatches matches{.is_exact = pattern.is_exact()};

  // ftrace lists a function by the first of its names: __x64_sys_getppid is there as __do_sys_getppid.
  std::vector<const KernelSymbol*> candidates;
  std::unordered_set<std::string_view> names_of_aliases;
  const auto listed_name = [&](const KernelSymbol* symbol) { return kernel.symbols.aliases_of(*symbol).front().name; };
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (!symbol.is_code() || !pattern.matches(symbol.name, symbol.module)) continue;
    if (!candidates.empty() && symbol.address != 0 && candidates.back()->address == symbol.address) continue;
    candidates.push_back(&symbol);
    if (listed_name(&symbol) != symbol.name) names_of_aliases.insert(listed_name(&symbol));
  }
  std::unordered_set<std::string_view> traceable_names;
  for (const TraceableFunction& function : kernel.functions) {
    const bool has_matching_alias = !names_of_aliases.empty() && names_of_aliases.contains(function.name);
    if (!has_matching_alias && !pattern.matches(function.name, function.module)) continue;
    matches.traceable.push_back(&function);
    traceable_names.insert(function.name);
  }

  const KernelSection init = init_section(kernel);
  const bool takes_unlisted = kernel.functions.empty() || (matches.is_exact && matches.traceable.empty());
  const KernelSymbol* first_skipped = nullptr;
  std::unordered_set<std::string_view> freed_names;
  for (const KernelSymbol* symbol : candidates) {
    if (init.holds(*symbol)) freed_names.insert(listed_name(symbol));
    if (!init.holds(*symbol) && (takes_unlisted || traceable_names.contains(listed_name(symbol)))) {
      matches.symbols.push_back(symbol);
    } else if (matches.skipped++ == 0) {
      first_skipped = symbol;
    }
  }

  // A name that only init code has is gone, even if it is still listed.
  for (const KernelSymbol* symbol : matches.symbols) freed_names.erase(listed_name(symbol));
  std::erase_if(matches.traceable, [&](const TraceableFunction* line) { return freed_names.contains(line->name); });

  skip_notrace_namesakes(kernel, matches);
  if (!matches.traceable.empty() || !matches.symbols.empty()) return matches;
  if (first_skipped == nullptr) fail_for_no_match(kernel, probe, pattern);
  const std::string reason = why_untraceable(kernel, *first_skipped);
  if (matches.is_exact) throw Error("cannot probe '" + probe.where + "': " + reason);
  throw Error(
      fmt::format("'{}' matches {}, and none can be traced", probe.where, count_of(matches.skipped, "function")),
      fmt::format("as for {}: {}", first_skipped->name, reason));
}

std::string why_untraceable(const Kernel& kernel, const KernelSymbol& symbol) {
  if (init_section(kernel).holds(symbol)) return "it is init code, which was freed after boot";
  for (const std::string section : {"__noinstr_text", "__kprobes_text", "__entry_text", "__irqentry_text"}) {
    if (KernelSection(kernel.symbols.all(), section + "_start", section + "_end").holds(symbol))
      return "it is blacklisted: it lies in the kernel's entry code, where a probe could crash the machine";
  }
  return "it is notrace: it was built without the hook that tracing needs";
}

std::vector<KernelCode> places_of(const Kernel& kernel, const std::vector<const KernelSymbol*>& symbols,
                                  uint64_t offset) {
  std::unordered_map<std::string_view, int> uses;
  for (const KernelSymbol* symbol : symbols) uses[symbol->name] = 0;
  for (const KernelSymbol& symbol : kernel.symbols.all()) {
    if (const auto found = uses.find(symbol.name); found != uses.end()) ++found->second;
  }

  // A bare address would do too, but the kernel then refuses $argN.
  const KernelSymbol* anchor = kernel.symbols.find_by_name("_stext");
  std::vector<KernelCode> places;
  for (const KernelSymbol* symbol : symbols) {
    if (uses[symbol->name] == 1 || symbol->address == 0) {
      places.push_back({std::string(symbol->name), offset});
    } else if (symbol->module.empty() && anchor != nullptr && symbol->address > anchor->address) {
      places.push_back({"_stext", symbol->address + offset - anchor->address});
    } else {
      places.push_back({.offset = symbol->address + offset});
    }
    places.back().address = symbol->address != 0 ? symbol->address + offset : 0;
  }
  return places;
}

void refuse_per_cpu_values(const Kernel& kernel, const Probe& probe) {
  for (const Value& value : probe.values) {
    if (contains(value.expression, "this_cpu_")) continue;  // Newer kernels find the copy with these.
    std::string_view rest = value.expression;
    take_until(rest, '@');
    const std::string variable(rest.substr(0, rest.find_first_of("+-)")));
    if (variable.empty() || !is_per_cpu_variable(kernel.symbols, variable)) continue;
    throw Error("cannot read '" + value.typed + "': " + variable + " is a per-CPU variable, which has no one address",
                "@0xADDR reads one CPU's copy, which is at the symbol's address plus __per_cpu_offset[CPU]");
  }
}

}  // namespace zond
