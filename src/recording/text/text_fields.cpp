#include "recording/text/text_fields.h"

#include "base/strings.h"
#include "recording/text/text_line.h"

namespace zond {
namespace {

using TextFields = std::vector<TextField>;

void add_text_field(TextFields& fields, std::string_view name, std::string_view value) {
  if (fields.size() == kMostTextFields) return;
  TextField& field = fields.emplace_back(TextField{name, value});
  if (value.size() >= 2 && value.front() == '"' && value.back() == '"') {
    field.value = value.substr(1, value.size() - 2);
  } else if (!value.empty() && (is_digit(value[0]) || value[0] == '-') && !name.ends_with("comm")) {
    field.number = parse_trace_integer(value);
    // "1024 [ns]"
    if (!field.number && value.back() == ']') field.number = parse_trace_integer(value.substr(0, value.find(" [")));
  }
}

// Where the name before the `=` at this place starts, or npos if there is none.
size_t start_of_key(std::string_view text, size_t equals) {
  size_t start = equals;
  while (start > 0 && is_identifier_char(text[start - 1])) --start;
  const char before = start == 0 ? ' ' : text[start - 1];
  const bool stands_alone = before == ' ' || before == '[' || before == '(' || before == ',';
  return start < equals && !is_digit(text[start]) && stands_alone ? start : text.npos;
}

std::string_view without_separators(std::string_view value, char opener) {
  while (!value.empty() && (value.back() == ' ' || value.back() == ',' || value.back() == '[' || value.back() == '('))
    value.remove_suffix(1);
  if (value.ends_with(" ==>")) value.remove_suffix(4);
  if ((opener == '[' && value.ends_with(']')) || (opener == '(' && value.ends_with(')'))) value.remove_suffix(1);
  return value;
}

// A value runs up to the next name, since task names and paths have spaces.
void split_assignments(std::string_view text, TextFields& fields) {
  std::string_view name;
  size_t value_start = 0;
  char opener = ' ';
  for (size_t equals = text.find('='); equals != text.npos; equals = text.find('=', equals + 1)) {
    const size_t key = start_of_key(text, equals);
    if (key == text.npos || key < value_start) continue;
    if (!name.empty())
      add_text_field(fields, name, without_separators(text.substr(value_start, key - value_start), opener));
    name = text.substr(key, equals - key);
    opener = key == 0 ? ' ' : text[key - 1];
    value_start = equals + 1;
    if (text.substr(value_start).starts_with('"')) equals = std::min(text.find('"', value_start + 1), text.size());
  }
  if (!name.empty()) add_text_field(fields, name, without_separators(text.substr(value_start), opener));
}

// "fd: a, count: 1" or "dev 8,13 ino 5898483". Text that is anything else has no fields.
void split_pairs(std::string_view text, bool is_hexadecimal, TextFields& fields) {
  while (!text.empty()) {
    std::string_view name = take_until(text, ' ');
    std::string_view value = take_until(text, ' ');
    const bool has_colon = name.ends_with(':');
    if (has_colon) name.remove_suffix(1);
    if (value.ends_with(',')) value.remove_suffix(1);
    if (!is_identifier(name) || value.empty() || !(has_colon || is_digit(value[0]) || value[0] == '-'))
      return fields.clear();
    add_text_field(fields, name, value);
    if (is_hexadecimal && !value.starts_with("0x")) fields.back().number = parse_number(value, 16);
  }
}

// "comm:123 [120]"; returns what follows it.
std::optional<std::string_view> split_task(std::string_view text, std::string_view comm, std::string_view pid,
                                           std::string_view prio, TextFields& fields) {
  const size_t open = text.rfind(" [");
  const size_t close = text.rfind(']');
  const size_t colon = text.rfind(':', open);
  if (open == text.npos || close == text.npos || colon == text.npos || close < open) return std::nullopt;
  add_text_field(fields, comm, text.substr(0, colon));
  add_text_field(fields, pid, text.substr(colon + 1, open - colon - 1));
  add_text_field(fields, prio, text.substr(open + 2, close - open - 2));
  return trim(text.substr(close + 1));
}

bool split_scheduler_event(std::string_view name, std::string_view text, TextFields& fields) {
  if (name == "sched_switch" && !text.starts_with("prev_comm=")) {
    const size_t arrow = text.find(" ==> ");
    if (arrow == text.npos) return false;
    const auto state = split_task(text.substr(0, arrow), "prev_comm", "prev_pid", "prev_prio", fields);
    if (state) add_text_field(fields, "prev_state", *state);
    return split_task(text.substr(arrow + 5), "next_comm", "next_pid", "next_prio", fields).has_value();
  }
  if (!name.starts_with("sched_wakeup") || text.starts_with("comm=")) return false;
  const auto rest = split_task(text, "comm", "pid", "prio", fields);
  const size_t cpu = rest ? rest->find("CPU:") : text.npos;
  if (rest && cpu != text.npos) add_text_field(fields, "target_cpu", rest->substr(cpu + 4));
  return rest.has_value();
}

}  // namespace

void split_text_fields(std::string_view event_name, std::string_view text, TextFields& fields) {
  fields.clear();
  text = trim(text);
  if (text.starts_with(event_name) && text.substr(event_name.size()).starts_with(':')) {
    text = trim(text.substr(event_name.size() + 1));
  } else if (event_name.starts_with("sys_enter_")) {
    take_until(text, '(');
    return split_pairs(take_until(text, ')'), true, fields);
  }
  if (event_name.starts_with("sys_exit_")) return add_text_field(fields, "ret", text.substr(text.rfind(' ') + 1));
  if (event_name.starts_with("sched_") && split_scheduler_event(event_name, text, fields)) return;
  fields.clear();
  split_assignments(text, fields);
  if (fields.empty()) split_pairs(text, false, fields);
}

}  // namespace zond
