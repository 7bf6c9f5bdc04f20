#include "probe/probe.h"

#include "base/error.h"
#include "base/strings.h"
#include "probe/condition.h"
#include "probe/value_type.h"

#include <utility>

namespace zond {
namespace {

constexpr size_t kLongestProbe = 4000;

std::string last_identifier(std::string_view expression) {
  std::string_view found;
  for (size_t start = 0; start < expression.size();) {
    const std::string_view rest = expression.substr(start);
    const size_t length = std::find_if_not(rest.begin(), rest.end(), is_identifier_char) - rest.begin();
    if (is_identifier(rest.substr(0, length))) found = rest.substr(0, length);
    start += length + 1;
  }
  return std::string(found);
}

[[noreturn]] void fail_at(std::string_view text, std::string_view place, const std::string& problem) {
  throw UsageError("bad probe: " + problem, point_at(std::string(text), place.data() - text.data()));
}

class ProbeParser {
 public:
  // `side` is the part of `text` to take apart.
  ProbeParser(std::string_view text, std::string_view side) : text_(text), rest_(trim(side)) {
    probe_.typed = trim(text);
  }

  Probe parse() {
    check_characters();
    std::string_view where = next_word();
    if (where.empty() || where == "if") fail(where, "it does not say where to probe");
    if (starts_raw_probe(where)) {
      parse_raw_head(where);
      where = next_word();
      if (where.empty() || where == "if") fail(where, "expected a kernel function or an address");
    }
    parse_where(where);
    for (std::string_view word = next_word(); !word.empty(); word = next_word()) {
      if (word == "if" || word.starts_with("if(")) {
        parse_condition({word.data() + 2, rest_.data() + rest_.size()});
        break;
      }
      parse_value(word);
    }
    add_lengths();
    return probe_;
  }

 private:
  [[noreturn]] void fail(std::string_view place, const std::string& problem) const { fail_at(text_, place, problem); }

  // In dynamic_events a newline starts another command, so none may get there.
  void check_characters() const {
    if (text_.size() > kLongestProbe)
      throw UsageError("a probe may have at most " + count_of(kLongestProbe, "character"));
    const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; };
    if (std::ranges::any_of(probe_.typed, is_control)) {
      throw UsageError("bad probe: it has a line break or another control character",
                       "give each probe as an argument of its own");
    }
  }

  // Double quotes keep spaces in a word.
  std::string_view next_word() {
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    size_t length = 0;
    for (; length < rest_.size() && !is_space(rest_[length]); ++length) {
      if (rest_[length] != '"') continue;
      const size_t closing = rest_.find('"', length + 1);
      if (closing == rest_.npos) fail(rest_.substr(length), "this quote has no end");
      length = closing;
    }
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }

  // "p", "r", "r16", each with an optional ":NAME". A word such as "r8169:rtl_open" has no place after it.
  bool starts_raw_probe(std::string_view word) const {
    const std::string_view kind = word.substr(0, word.find(':'));
    if (kind == "p" || kind == "r") return kind != word || !rest_.empty();
    const std::string_view next = trim(rest_);
    return kind.starts_with('r') && parse_number(kind.substr(1)).value_or(UINT64_MAX) <= 4096 && !next.empty() &&
           !next.starts_with("if ");
  }

  void parse_raw_head(std::string_view head) {
    const std::string_view kind = take_until(head, ':');
    const std::string_view name = head.substr(head.find('/') + 1);  // The probe goes in zond's own group.
    if (!name.empty() && (!is_identifier(name) || name.size() > kLongestKernelName))
      fail(name, "a probe's name is up to 63 letters, digits and '_', and starts with no digit");
    probe_.at_return = kind.starts_with('r');
    probe_.raw = {std::string(name), parse_number<uint32_t>(kind.substr(1))};
  }

  void parse_where(std::string_view where) {
    if (where.ends_with("%return")) {
      probe_.at_return = true;
      where.remove_suffix(7);
    }
    // Only a '+' before a digit starts an offset: `libstdc++:f` and `operator+` have none.
    const size_t plus = where.rfind('+');
    if (plus != where.npos && plus + 1 < where.size() && is_digit(where[plus + 1]) &&
        where.find_first_of(":/\"", plus) == where.npos) {
      std::string_view digits = where.substr(plus + 1);
      const bool is_hex = take_prefix(digits, "0x");
      probe_.offset = parse_number<uint32_t>(digits, is_hex ? 16 : 10);
      if (!probe_.offset) fail(where.substr(plus + 1), "expected an offset, such as 16 or 0x10");
      if (probe_.at_return && *probe_.offset != 0) fail(where.substr(plus), "a return probe takes no offset");
      where = where.substr(0, plus);
    }
    if (where.empty()) fail(where, "it does not say where to probe");
    probe_.where = where;
    std::erase(probe_.where, '"');
  }

  void parse_value(std::string_view word) {
    if (probe_.values.size() == kMostValues) fail(word, "a probe may have at most " + count_of(kMostValues, "value"));
    // The kernel takes the rest of a line after '#' for a comment.
    if (contains(word, "#")) fail(word.substr(word.find('#')), "a value cannot have a '#'");
    Value value{.typed = std::string(word)};
    std::string_view rest = word;
    if (const size_t equals = rest.find('='); equals < rest.find('"')) {
      value.name = take_until(rest, '=');
      if (!is_identifier(value.name)) fail(word, "a value's name is letters, digits and '_', and starts with no digit");
      if (has_value(value.name)) fail(word, "two values are named '" + value.name + "'");
    }
    const size_t colon = rest.rfind(':');
    if (colon != rest.npos && rest.find('"', colon) == rest.npos && (colon == 0 || rest[colon - 1] != ':')) {
      value.type = rest.substr(colon + 1);
      if (value.type.empty()) fail(rest.substr(colon + 1), "expected a type, such as u32, x64 or string");
      if (const std::string problem = ValueType::problem_with(value.type); !problem.empty())
        fail(rest.substr(colon + 1), problem);
      rest = rest.substr(0, colon);
    }
    if (rest.empty()) fail(rest, "expected a value");
    value.expression = rest;
    if (value.name.empty()) value.name = make_name(value.expression);
    probe_.values.push_back(std::move(value));
  }

  // The `count` of `buf:string(count)` is a value too.
  void add_lengths() {
    for (const Value& value : std::vector(probe_.values)) {
      const std::string length = ValueType::of(value.type).value_or(ValueType()).length;
      const std::string expression = length == "ret" ? "$retval" : length;
      if (!length.empty() && !has_value(length)) probe_.values.push_back({length, expression, "", expression});
    }
  }

  bool has_value(const std::string& name) const {
    return std::ranges::any_of(probe_.values, [&](const Value& v) { return v.name == name; });
  }

  std::string make_name(const std::string& expression) const {
    std::string base = probe_.raw || contains(expression, "\"") ? "" : last_identifier(expression);
    if (base == "retval") base = "ret";
    if (base.empty()) base = "arg" + std::to_string(probe_.values.size() + 1);  // as the kernel names them
    std::string name = base;
    for (int copy = 2; has_value(name); ++copy) name = base + "_" + std::to_string(copy);
    return name;
  }

  void parse_condition(std::string_view condition) {
    probe_.condition = trim(condition);
    if (probe_.condition.empty()) fail(condition, "expected a condition after 'if'");
    Condition::parse(probe_.condition);
  }

  std::string_view text_;
  std::string_view rest_;
  Probe probe_;
};

// Cuts `text` at the first such word that is neither quoted nor a constant of a condition, and returns what followed.
std::optional<std::string_view> cut_at_word(std::string_view& text, std::string_view word) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (const size_t closing = contains("\"'", text.substr(at, 1)) ? text.find(text[at], at + 1) : text.npos;
        closing != text.npos)
      at = closing;
    if (!is_space(text[at - 1]) || !text.substr(at).starts_with(word)) continue;
    const std::string_view before = trim(text.substr(0, at));
    const std::string_view after = text.substr(at + word.size());
    if (before.empty() || contains("=~", before.substr(before.size() - 1)) || (!after.empty() && !is_space(after[0])))
      continue;
    text = before;
    return after;
  }
  return std::nullopt;
}

// A duration is the span's, wherever it is tested.
void move_tests_of_duration(SpanEnd& end) {
  if (!mentions(end.probe.condition, kDurationField)) return;
  const Condition whole = Condition::parse(std::exchange(end.probe.condition, ""));
  for (const Condition& part : whole.kind == Condition::Kind::all_of ? whole.operands : std::vector{whole}) {
    std::string& owner = includes(part.fields(), kDurationField) ? end.condition : end.probe.condition;
    owner = both_conditions(owner, part.to_kernel_filter());
  }
}

void parse_keys(std::string_view text, std::string_view rest, SpanEnd& end) {
  constexpr size_t kMostKeys = 8;
  if (const auto condition = cut_at_word(rest, "if")) {
    end.condition = trim(*condition);
    if (end.condition.empty()) fail_at(text, *condition, "expected a condition after 'if'");
    Condition::parse(end.condition);
  }
  for (bool has_more = true; has_more;) {
    has_more = contains(rest, ",");
    const std::string_view key = trim(take_until(rest, ','));
    if (!is_identifier(key)) fail_at(text, key, "expected the name of a field that both sides have");
    if (end.keys.size() == kMostKeys) fail_at(text, key, "a span may have at most " + count_of(kMostKeys, "key"));
    end.keys.emplace_back(key);
  }
}

SpanEnd parse_span_end(std::string_view text, std::string_view side, const Probe& start) {
  if (std::string_view first = side; const auto more = cut_at_word(first, "until"))
    fail_at(text, trim(*more), "a span has one start and one end");
  const auto keys = cut_at_word(side, "on");
  SpanEnd end{start};
  // Without a place, the end is the start again under another condition.
  if (std::string_view condition = trim(side); take_prefix(condition, "if ")) {
    Condition::parse(end.probe.condition = trim(condition));
  } else {
    end.probe = ProbeParser(text, side).parse();
  }
  if (keys) parse_keys(text, *keys, end);
  move_tests_of_duration(end);
  return end;
}

}  // namespace

bool Value::is_fetch() const {
  const char first = expression.front();
  return !is_identifier_char(first) && first != '*' && first != '&' && expression != "$args";
}

bool Value::uses_return_value() const { return contains(expression, "$retval"); }

Probe Probe::parse(std::string_view text) {
  std::string_view start = text;
  const auto end = cut_at_word(start, "until");
  Probe probe = ProbeParser(text, start).parse();
  if (end) probe.until = std::make_shared<SpanEnd>(parse_span_end(text, *end, probe));
  return probe;
}

}  // namespace zond
