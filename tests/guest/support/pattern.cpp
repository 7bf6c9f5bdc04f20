#include "guest/support/pattern.h"

#include <regex.h>

#include <stdexcept>

namespace zond {

// std::regex takes minutes for a long output in an emulator.
std::optional<Words> groups_of(const std::string& pattern, const std::string& text) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) != 0)
    throw std::runtime_error("not a pattern: " + pattern);
  std::vector<regmatch_t> matches(compiled.re_nsub + 1);
  const bool is_found = regexec(&compiled, text.c_str(), matches.size(), matches.data(), 0) == 0;
  regfree(&compiled);
  if (!is_found) return std::nullopt;
  Words groups;
  for (size_t i = 1; i < matches.size(); ++i)
    groups.push_back(matches[i].rm_so < 0 ? "" : text.substr(matches[i].rm_so, matches[i].rm_eo - matches[i].rm_so));
  return groups;
}

}  // namespace zond
