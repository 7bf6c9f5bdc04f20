#pragma once

#include <span>

#include "probe/condition.h"
#include "ui/parameters.h"

namespace zond {

// A field of the page, and the option that it stands for.
struct PageField {
  const char* field;
  const char* option;
  std::string_view verbs;             // that take it; empty for all
  void (*check)(const std::string&);  // null for a flag
};

inline void check_condition(const std::string& text) { Condition::parse(text); }
inline void check_nothing(const std::string& /*text*/) {}

// This is the only place where words from the page become arguments: the options come from a fixed table, a value is
// always joined to its option, and a probe never begins with a dash. So the page cannot name a command, a host or a
// file.
class PageArguments {
 public:
  // These throw FieldError.
  PageArguments(std::span<const PageField> fields, std::string_view verb, const Parameters& given);
  void add_positional(const std::string& field, const std::string& word);

  const std::vector<std::string>& positionals() const { return positionals_; }

  // Both give the verb that `fixed` begins with, the positionals, the options, and the rest of `fixed`.
  std::vector<std::string> words(const std::vector<std::string>& fixed, std::string_view fields_left_out = {}) const;
  std::vector<std::string> as_typed(const std::vector<std::string>& fixed) const;

  // The field that an Error's subject stands for, or nothing.
  std::string field_of(std::string_view subject) const;

 private:
  struct Option {
    std::string field;
    std::string name;
    std::string value;
  };

  std::vector<std::string> around(const std::vector<std::string>& options, std::vector<std::string> fixed) const;

  std::string positional_field_;
  std::vector<std::string> positionals_;
  std::vector<Option> options_;
};

// Throws FieldError for a word that zond would take for an option.
void require_no_dash(const std::string& field, const std::string& word);

void blame_field(const std::string& field, const auto& check) {
  try {
    check();
  } catch (const Error& error) {
    throw FieldError(field, error.what(), error.hint());
  }
}

// For a shell.
std::string command_line_of(const std::vector<std::string>& words);

}  // namespace zond
