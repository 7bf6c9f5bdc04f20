#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zond {

// Whether the text has `*`, `?` or `[`.
bool is_glob(std::string_view pattern);

// A shell pattern, as the kernel's filters match it. Plain names and prefixes are matched without fnmatch.
class Glob {
 public:
  explicit Glob(std::string_view pattern);

  bool matches(std::string_view text) const;
  const std::string& pattern() const { return pattern_; }

  // What every match starts with.
  std::string_view literal_prefix() const { return std::string_view(pattern_).substr(0, literal_prefix_); }

 private:
  std::string pattern_;
  size_t literal_prefix_;
};

// Several, with spaces between them.
class GlobList {
 public:
  explicit GlobList(std::string_view patterns);

  bool matches(std::string_view text) const;

 private:
  std::vector<Glob> globs_;
};

}  // namespace zond
