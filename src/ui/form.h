#pragma once

#include "analysis/calls/call_nesting.h"
#include "ui/parameters.h"

namespace zond {

// The page's form, checked. This is the only place where words from the page become arguments: the verbs and options
// are fixed here, a value is always joined to its option, and a probe never begins with a dash. So the page cannot name
// a command, a host or a file to write.
class CaptureForm {
 public:
  // Throws FieldError.
  explicit CaptureForm(const Parameters& form);

  const std::string& verb() const { return verb_; }
  const GraphOptions& graph_options() const { return graph_; }

  // hist and latency, whose results are their own output.
  bool is_charted() const { return verb_ == "hist" || verb_ == "latency"; }

  // What one would type after `zond`.
  std::vector<std::string> typed() const;

  // To capture the same into `recording`, without printing each event.
  std::vector<std::string> capturing(const std::string& recording) const;

  // To ask the same of a recording.
  std::vector<std::string> asking(const std::string& recording) const;

  // The field that a Diagnostic's subject stands for, or nothing.
  std::string field_of(std::string_view subject) const;

 private:
  struct Option {
    std::string field;
    std::string name;
    std::string value;
  };

  void take_probes(const Parameters& form);
  void take_options(const Parameters& form);
  std::vector<std::string> words(std::vector<std::string> start, std::string_view fields_left_out) const;

  std::string verb_;
  std::vector<std::string> probes_;  // or latency's kind
  std::vector<Option> options_;
  GraphOptions graph_;
};

// Throws FieldError for a word that zond would take for an option.
void require_no_dash(const std::string& field, const std::string& word);

}  // namespace zond
