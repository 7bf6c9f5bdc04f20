#include "probe/function_pattern.h"

#include "base/strings.h"

namespace zond {

FunctionPattern::FunctionPattern(std::string_view where) : name_("") {
  take_prefix(where, "kernel:");
  std::string_view module;
  if (const size_t marker = where.find(":mod:"); marker != where.npos) {
    module = where.substr(marker + 5);
    where = marker == 0 ? "*" : where.substr(0, marker);
  } else if (contains(where, ":")) {
    module = take_until(where, ':');
  }
  name_ = Glob(where);
  if (!module.empty()) module_.emplace(module_name(module));
}

bool FunctionPattern::matches(std::string_view symbol, std::string_view module) const {
  if (!symbol.starts_with(name_.literal_prefix())) return false;
  if (module_ && (module.empty() || !module_->matches(module))) return false;
  if (!name_.matches(symbol)) {
    const size_t dot = symbol.find('.');
    if (dot == symbol.npos || !name_.matches(symbol.substr(0, dot))) return false;
  }
  // __pfx_ and __cfi_ name the padding before a function.
  return !contains(symbol, ".cold") && !symbol.starts_with("__pfx_") && !symbol.starts_with("__cfi_");
}

std::string_view without_binary(std::string_view where) {
  const size_t colon = where.find(':');
  return colon == where.npos || where.substr(colon).starts_with("::") ? where : where.substr(colon + 1);
}

bool names_program_function(std::string_view pattern, std::string_view name) {
  pattern = without_binary(pattern);
  return pattern == name || Glob(pattern).matches(name);
}

std::string module_name(std::string_view spelling) {
  std::string name(spelling);
  if (!contains(name, "[")) std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace zond
