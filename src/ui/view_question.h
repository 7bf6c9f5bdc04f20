#pragma once

#include "ui/arguments.h"

namespace zond {

// What a view asks of a recording, as a command line. Each view is answered from these words, by another zond or by
// the same parser and source in this one, and so cannot differ from what a terminal shows.
class ViewQuestion {
 public:
  // Throws FieldError.
  ViewQuestion(std::string view, const Parameters& query);

  const std::string& view() const { return view_; }

  // With --json where the verb has that. Only diff uses `before`.
  std::vector<std::string> words(const std::string& file, const std::string& before = {}) const;
  std::string command_line(const std::string& file, const std::string& before) const;

  std::string field_of(std::string_view subject) const;

 private:
  std::vector<std::string> fixed_words(const std::string& file, const std::string& before) const;

  std::string view_;
  PageArguments arguments_;
};

}  // namespace zond
