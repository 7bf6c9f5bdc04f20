#pragma once

#include "run/driver.h"

namespace zond {

// Where a verb declares its arguments. It keeps the parser, which is slow to compile, in one file.
class Options {
 public:
  using Take = std::function<void(const std::string&)>;

  virtual ~Options() = default;

  // The heading in --help for the options that follow.
  virtual void group(const std::string& title) = 0;

  virtual void flag(const std::string& names, bool& is_set, const std::string& help) = 0;

  // `take` is called each time the option is given. A UsageError from it gets the option's name in front.
  virtual void value(const std::string& names, const std::string& placeholder, Take take, const std::string& help) = 0;

  // Each value goes through `parse`, and replaces the one before or, in a vector, follows it.
  template <typename T>
  void value(const std::string& names, const std::string& placeholder, T& into, auto parse, const std::string& help) {
    const auto take = [&into, parse](const std::string& text) {
      if constexpr (requires { into = parse(text); }) {
        into = parse(text);
      } else {
        into.push_back(parse(text));
      }
    };
    value(names, placeholder, take, help);
  }
  virtual void positionals(const std::string& placeholder, std::vector<std::string>& words,
                           const std::string& help) = 0;
};

struct Invocation {
  std::string command_line;          // zond's own, quoted for a shell
  std::vector<std::string> command;  // what followed `--`
};

// What a command line comes to: a question for the driver, or other work that returns the exit status.
using Command = std::variant<RunSettings, std::function<int()>>;

class Verb {
 public:
  struct Description {
    std::string name;
    std::string summary;
    std::string examples;
  };

  virtual ~Verb() = default;

  virtual Description describe() const = 0;
  virtual bool takes_command() const { return false; }
  virtual void declare(Options& options) = 0;

  // Checks the options against each other. Throws UsageError.
  virtual Command command(const Invocation& invocation) = 0;
};

using MakeVerb = std::unique_ptr<Verb>();
MakeVerb make_count_verb, make_trace_verb, make_graph_verb, make_hist_verb, make_latency_verb, make_why_verb,
    make_profile_verb, make_slow_verb, make_record_verb, make_report_verb, make_diff_verb, make_export_verb,
    make_list_verb, make_mark_verb, make_share_verb, make_ui_verb, make_doctor_verb, make_clean_verb;

// In the order of --help.
constexpr MakeVerb* kVerbs[] = {
    make_count_verb,   make_trace_verb, make_graph_verb,  make_hist_verb,   make_latency_verb, make_why_verb,
    make_profile_verb, make_slow_verb,  make_record_verb, make_report_verb, make_diff_verb,    make_export_verb,
    make_list_verb,    make_mark_verb,  make_share_verb,  make_ui_verb,     make_doctor_verb,  make_clean_verb};

}  // namespace zond
