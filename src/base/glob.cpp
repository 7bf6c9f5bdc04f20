#include "base/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

#include "base/strings.h"

namespace zond {

bool is_glob(std::string_view pattern) { return pattern.find_first_of("*?[") != pattern.npos; }

Glob::Glob(std::string_view pattern)
    : pattern_(pattern), literal_prefix_(std::min(pattern.find_first_of("*?[\\"), pattern.size())) {}

bool Glob::matches(std::string_view text) const {
  if (!text.starts_with(literal_prefix())) return false;
  const std::string_view rest = std::string_view(pattern_).substr(literal_prefix_);
  text.remove_prefix(literal_prefix_);
  if (rest.empty()) return text.empty();
  if (rest == "*") return true;

  char terminated[256];
  if (text.size() >= sizeof terminated) return ::fnmatch(rest.data(), std::string(text).c_str(), 0) == 0;
  terminated[text.copy(terminated, text.size())] = '\0';
  return ::fnmatch(rest.data(), terminated, 0) == 0;
}

GlobList::GlobList(std::string_view patterns) {
  for (const std::string_view pattern : split_words(patterns)) globs_.emplace_back(pattern);
}

bool GlobList::matches(std::string_view text) const {
  return std::ranges::any_of(globs_, [&](const Glob& glob) { return glob.matches(text); });
}

}  // namespace zond
