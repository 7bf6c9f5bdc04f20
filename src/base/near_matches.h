#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zond {

// Finds, among many names, the few that a misspelt one most likely meant.
class NearMatches {
 public:
  explicit NearMatches(std::string_view wanted) : wanted_(wanted) {}

  void consider(std::string_view candidate);

  // At most three, nearest first.
  std::vector<std::string> best() const;

  // "did you mean a, b or c?", or nothing; and then the advice.
  std::string question(const std::string& advice = {}) const;

 private:
  std::string wanted_;
  std::vector<std::pair<size_t, std::string>> found_;
};

}  // namespace zond
