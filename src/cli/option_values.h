#pragma once

#include "cli/verb.h"
#include "run/tools/tools.h"

// Reading the values of options. Each throws UsageError, with an example of a good value.
namespace zond {

inline std::string text_value(const std::string& text) { return text; }
uint64_t duration_value(const std::string& text);
uint64_t interval_value(const std::string& text);
Input::Time time_value(std::string_view text);
// By its name, or by the path of its .ko.
std::string module_value(std::string_view text);

// A threshold must have its unit: a bare "--over 100" could mean anything.
uint64_t threshold_value(const std::string& text);

std::string field_name_value(std::string_view text);
uint32_t sample_rate_value(const std::string& text);
uint64_t size_value(const std::string& text);
uint32_t positive_value(const std::string& text);
void add_id_values(const std::string& text, std::vector<int32_t>& ids);
void add_cpu_values(const std::string& text, std::vector<uint32_t>& cpus);

// The one of `choices` that the text names. `expected` lists them.
template <typename T>
T choice_value(std::string_view text, std::initializer_list<std::pair<std::string_view, T>> choices,
               const std::string& expected) {
  for (const auto& [name, choice] : choices) {
    if (name == text) return choice;
  }
  throw UsageError("expected " + expected + ", not '" + std::string(text) + "'");
}

void declare_targets(Options& options, Targets& targets);

// --json and --csv.
class FormatOptions {
 public:
  void declare(Options& options);
  Format format() const;

 private:
  bool json_ = false;
  bool csv_ = false;
};

// One that asks no question of events.
class ToolVerb : public Verb {
 protected:
  ToolSettings settings(const Invocation& invocation) const {
    return {targets_, formats_.format(), invocation.command_line};
  }

  Targets targets_;
  FormatOptions formats_;
};

}  // namespace zond
