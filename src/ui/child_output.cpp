#include "ui/child_output.h"

#include <map>

#include "base/strings.h"

namespace zond {
namespace {

// Of each type, so that a long table does not push out the summary and the worst case after it.
constexpr size_t kMostLinesSent = 2000;

}  // namespace

std::vector<std::string> notes_among(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> notes;
  for (const Diagnostic& told : diagnostics) {
    if (told.kind == Diagnostic::Kind::note)
      notes.push_back(told.message + (told.hint.empty() ? "" : "\n" + told.hint));
  }
  return notes;
}

void write_problem(JsonWriter& json, const Diagnostic& problem, const std::string& field) {
  json.open('{').member("message", problem.message).member("hint", problem.hint).member("field", field).close('}');
}

std::string json_lines_of(const Child::Outcome& outcome, const std::string& field_at_fault) {
  std::vector<std::string_view> lines = split(outcome.output, '\n');
  std::map<std::string_view, size_t> by_type;
  const size_t left_out =
      std::erase_if(lines, [&](std::string_view line) { return ++by_type[take_until(line, ',')] > kMostLinesSent; });
  JsonWriter json;
  json.open('{')
      .member("lines", lines)
      .member("leftOut", left_out)
      .member("notes", notes_among(outcome.diagnostics))
      .key("error");
  if (outcome.is_cut) {
    write_problem(json, {"the result is too long for the page", "narrow it, or ask in a terminal"}, "");
  } else {
    outcome.has_failed ? write_problem(json, outcome.failure(), field_at_fault) : void(json.null());
  }
  return json.close('}').text();
}

}  // namespace zond
