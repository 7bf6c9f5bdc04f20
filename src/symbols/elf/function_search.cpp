#include "symbols/elf/function_search.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_map>

#include "base/glob.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "symbols/demangle.h"
#include "symbols/elf/dynamic_linking.h"

namespace zond {
namespace {

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

std::string without_anonymous_namespaces(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = name.find(kAnonymous); at != name.npos; at = name.find(kAnonymous))
    name.erase(at, kAnonymous.size());
  return name;
}

class NameMatcher {
 public:
  NameMatcher(std::string_view pattern, bool as_glob) : glob_(pattern), as_glob_(as_glob) {}

  bool matches(std::string_view symbol) const {
    const bool is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    // `*send*` is not meant to find every function that has a Sender among its parameters.
    if ((!is_mangled || !glob_.pattern().starts_with('*')) && fits(symbol)) return true;
    if (!is_mangled && !contains(symbol, ".") && !contains(symbol, "::")) return false;
    const std::string name = plain_name(symbol);
    if (fits(name) || (contains(name, "<") && fits(without_template_arguments(name)))) return true;
    if (!is_mangled || !contains(glob_.pattern(), "(")) return false;
    const std::string signature = without_anonymous_namespaces(source_signature(symbol));
    return fits(signature) || without_spaces(signature) == without_spaces(glob_.pattern());
  }

 private:
  bool fits(std::string_view text) const { return as_glob_ ? glob_.matches(text) : text == glob_.pattern(); }

  Glob glob_;
  bool as_glob_;
};

// The functions whose addresses an IFUNC's resolver can return. Only the one that it picks will be called.
void add_implementations(const Binary& binary, const ElfSymbol& resolver, std::vector<ElfSymbol>& bodies,
                         int depth = 0) {
  for (const Instruction& instruction : binary.instructions_of(resolver)) {
    const ElfSymbol* selector =
        instruction.target != 0 && depth == 0 ? binary.function_at(instruction.target) : nullptr;
    if (selector != nullptr && selector->address != resolver.address && !selector->is_exported)
      add_implementations(binary, *selector, bodies, depth + 1);
    const uint64_t address = instruction.reference;
    const auto is_known = [&](const ElfSymbol& body) { return body.address == address; };
    if (address == 0 || binary.elf().code_at(address).empty() || std::ranges::any_of(bodies, is_known)) continue;
    const ElfSymbol* symbol = binary.function_at(address);
    if (symbol != nullptr && symbol->address == address) {
      bodies.push_back(*symbol);
    } else if (symbol == nullptr && binary.starts_function(address)) {
      bodies.push_back({.name = resolver.name, .address = address, .is_function = true});
    }
  }
}

// One symbol for each address. A library's current version of a name hides the old ones, and its own static namesakes.
std::vector<ElfSymbol> matching_symbols(const Binary& binary, const NameMatcher& matcher, std::string_view version) {
  std::vector<ElfSymbol> found;
  std::set<std::string_view> current;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (!symbol.is_function || (!version.empty() && symbol.version != version) || !matcher.matches(symbol.name))
      continue;
    found.push_back(symbol);
    if (!symbol.version.empty() && !symbol.is_old_version) current.insert(symbol.name);
  }
  std::erase_if(found, [&](const ElfSymbol& symbol) {
    return current.contains(symbol.name) && (symbol.is_old_version || symbol.version.empty());
  });
  const auto same_address = [](const ElfSymbol& a, const ElfSymbol& b) { return a.address == b.address; };
  found.erase(std::unique(found.begin(), found.end(), same_address), found.end());
  return found;
}

std::vector<FoundFunction> search(const Binary& binary, std::string_view pattern, bool as_glob) {
  std::string_view version = pattern.substr(std::min(pattern.find('@'), pattern.size()));
  pattern.remove_suffix(version.size());
  while (take_prefix(version, "@")) continue;
  const NameMatcher matcher(pattern, as_glob);
  const std::vector<ElfSymbol> symbols = matching_symbols(binary, matcher, version);

  std::map<std::string, FoundFunction> by_signature;
  const auto function_of = [&](std::string_view symbol, std::string_view suffix) -> FoundFunction& {
    const std::string signature = without_anonymous_namespaces(source_signature(symbol)) += suffix;
    return by_signature.try_emplace(signature, FoundFunction{plain_name(symbol) += suffix, signature}).first->second;
  };

  // A library's debug file is large and compressed, and its users' calls all go through the exported entry.
  const bool are_all_exported = !symbols.empty() && std::ranges::all_of(symbols, [&](const ElfSymbol& symbol) {
    return symbol.is_exported || !fragment_suffix(symbol.name).empty();
  });
  const DebugInfo* debug = are_all_exported && !binary.elf().has_dwarf() ? nullptr : binary.debug_info();
  if (debug != nullptr && version.empty()) {
    std::unordered_map<std::string_view, bool> verdicts;
    for (const InlinedCopy& copy : debug->inlined_copies()) {
      const auto [verdict, is_new] = verdicts.try_emplace(copy.symbol);
      if (is_new) verdict->second = matcher.matches(copy.symbol);
      if (verdict->second) function_of(copy.symbol, "").inlined.push_back(copy.entry);
    }
  }

  for (const ElfSymbol& symbol : symbols) {
    // A fragment is reached from its function or from an inlined copy, where the call has been seen already.
    const std::string_view fragment = fragment_suffix(symbol.name);
    const bool is_seen = debug != nullptr || are_all_exported || contains(fragment, ".cold");
    if (!fragment.empty() && is_seen && symbol.name != pattern) continue;
    FoundFunction& function = function_of(symbol.name, fragment);
    function.is_ifunc |= symbol.is_ifunc;
    if (symbol.is_ifunc) {
      add_implementations(binary, symbol, function.bodies);
    } else {
      function.bodies.push_back(symbol);
    }
  }

  std::map<std::string, int> overloads;
  for (const auto& [signature, function] : by_signature) ++overloads[function.name];
  std::vector<FoundFunction> functions;
  for (auto& [signature, function] : by_signature) {
    if (overloads[function.name] == 1) function.signature = function.name;
    function.is_by_glob = as_glob;
    std::set<uint64_t> taken;
    for (const ElfSymbol& body : function.bodies) taken.insert(body.address);
    std::erase_if(function.inlined, [&](const CodePlace& place) { return !taken.insert(place.address).second; });
    functions.push_back(std::move(function));
  }
  return functions;
}

}  // namespace

std::string plain_name(std::string_view symbol) { return without_anonymous_namespaces(source_name(symbol)); }

std::vector<ElfSymbol> implementations_of(const Binary& binary, const ElfSymbol& resolver) {
  std::vector<ElfSymbol> bodies;
  add_implementations(binary, resolver, bodies);
  return bodies;
}

std::vector<FoundFunction> find_functions(const Binary& binary, std::string_view pattern) {
  // `operator*`, `f(char*)` and Go's `main.(*T).M` are names, though they look like globs.
  if (!is_glob(pattern)) return search(binary, pattern, false);
  if (contains(pattern, "(") || contains(pattern, "operator") || contains(pattern, "[")) {
    if (auto exact = search(binary, pattern, false); !exact.empty()) return exact;
  }
  return search(binary, pattern, true);
}

std::pair<FoundBinary, std::vector<FoundFunction>> find_functions_or_where_they_moved(BinaryFinder& finder,
                                                                                      const FoundBinary& binary,
                                                                                      std::string_view pattern) {
  std::pair found(binary, find_functions(*binary.binary, pattern));
  if (!found.second.empty() || dependencies_of(binary.binary->elf()).soname.empty()) return found;
  const NameMatcher matcher(pattern.substr(0, pattern.find('@')), is_glob(pattern));
  const auto is_match = [&](const ElfSymbol& symbol) { return symbol.is_exported && matcher.matches(symbol.name); };
  finder.for_each_loaded(binary, [&](const FoundBinary& library) {
    const std::vector<ElfSymbol> symbols = library.binary->elf().symbols();
    if (std::ranges::any_of(symbols, is_match)) found = {library, find_functions(*library.binary, pattern)};
    return !found.second.empty();
  });
  return found;
}

Error no_such_function(const Binary& binary, std::string_view pattern) {
  const std::string message = fmt::format("no function in {} matches '{}'", binary.name(), pattern);
  if (binary.elf().imports(pattern))
    return Error(message, fmt::format("it calls {0} in a library: probe it there, as in libc:{0}", pattern));
  NearMatches near(pattern);
  std::set<std::string> signatures;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (!symbol.is_function) continue;
    const std::string name = plain_name(symbol.name);
    if (pattern.starts_with(name + "(")) signatures.insert(source_signature(symbol.name));
    if (pattern.starts_with(name + "@") && !symbol.version.empty())
      signatures.insert(fmt::format("{}@{}", name, symbol.version));
    near.consider(name);
  }
  if (!signatures.empty()) return Error(message, "it has " + join(signatures, " and "));
  std::string hint = near.question();
  if (!hint.empty()) hint += "\n";
  if (!binary.elf().section(".symtab") && binary.debug_info() == nullptr && !binary.is_go()) {
    hint += "it is stripped, so only exported functions are known: install its debug package\n";
  } else if (binary.debug_info() == nullptr) {
    hint += "a function that is always inlined can be found only with debug information (-g)\n";
  }
  return Error(message,
               hint + fmt::format("`zond list {}` shows its functions", shell_quote(binary.path().path + ":*")));
}

}  // namespace zond
