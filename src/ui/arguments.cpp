#include "ui/arguments.h"

#include "base/strings.h"

namespace zond {

void require_no_dash(const std::string& field, const std::string& word) {
  if (word.starts_with('-'))
    throw FieldError(field, "'" + word + "' begins with a dash, and options have their own fields");
}

std::string command_line_of(const std::vector<std::string>& words) {
  std::string line = "zond";
  for (const std::string& word : words) line += " " + shell_quote(word);
  return line;
}

PageArguments::PageArguments(std::span<const PageField> fields, std::string_view verb, const Parameters& given) {
  for (const PageField& field : fields) {
    if (!field.verbs.empty() && !includes(split_words(field.verbs), verb)) continue;
    const std::string value = given.text(field.field);
    if (field.check == nullptr) {
      if (given.flag(field.field)) options_.push_back({field.field, field.option});
    } else if (!value.empty()) {
      blame_field(field.field, [&] { field.check(value); });
      options_.push_back({field.field, field.option, value});
    }
  }
}

void PageArguments::add_positional(const std::string& field, const std::string& word) {
  require_no_dash(field, word);
  positional_field_ = field;
  positionals_.push_back(word);
}

std::vector<std::string> PageArguments::around(const std::vector<std::string>& options,
                                               std::vector<std::string> fixed) const {
  fixed.insert(fixed.begin() + 1, options.begin(), options.end());
  fixed.insert(fixed.begin() + 1, positionals_.begin(), positionals_.end());
  return fixed;
}

std::vector<std::string> PageArguments::words(const std::vector<std::string>& fixed,
                                              std::string_view fields_left_out) const {
  std::vector<std::string> options;
  for (const auto& [field, name, value] : options_) {
    if (!includes(split_words(fields_left_out), field)) options.push_back(value.empty() ? name : name + "=" + value);
  }
  return around(options, fixed);
}

std::vector<std::string> PageArguments::as_typed(const std::vector<std::string>& fixed) const {
  std::vector<std::string> options;
  for (const auto& [field, name, value] : options_) {
    const bool is_joined = value.starts_with('-');
    options.push_back(is_joined ? name + "=" + value : name);
    if (!is_joined && !value.empty()) options.push_back(value);
  }
  return around(options, fixed);
}

std::string PageArguments::field_of(std::string_view subject) const {
  const auto is_meant = [&](const Option& option) {
    return option.name == subject ||
           (option.name == "--filter" && includes(each_of(fields_in(option.value), subject_of_test), subject));
  };
  if (const auto option = std::ranges::find_if(options_, is_meant); option != options_.end()) return option->field;
  return subject == kProbeSubject || subject.starts_with(subject_of_test("")) ? positional_field_ : "";
}

}  // namespace zond
