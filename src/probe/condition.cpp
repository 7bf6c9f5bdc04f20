#include "probe/condition.h"

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

using Op = Comparison::Op;

constexpr size_t kLongestCondition = 2000;
constexpr int kDeepestNesting = 32;

// Longer spellings first, so that "<=" is not read as "<".
constexpr std::pair<std::string_view, Op> kOperators[] = {
    {"==", Op::equal}, {"!=", Op::unequal}, {"<=", Op::less_or_equal}, {">=", Op::greater_or_equal},
    {"<", Op::less},   {">", Op::greater},  {"&", Op::shares_bits},    {"~", Op::matches}};

std::optional<uint64_t> parse_c_integer(std::string_view text) {
  const bool is_negative = take_prefix(text, "-");
  const bool is_hex = take_prefix(text, "0x") || take_prefix(text, "0X");
  const auto value = parse_number(text, is_hex ? 16 : text.starts_with('0') ? 8 : 10);
  if (!value) return std::nullopt;
  return is_negative ? 0 - *value : *value;
}

class ConditionParser {
 public:
  explicit ConditionParser(std::string_view text) : text_(text), rest_(trim(text)) {}

  Condition parse_all() {
    Condition condition = parse_any_of(0);
    if (!rest_.empty()) fail(rest_.front() == ')' ? "this ')' closes nothing" : "expected && or ||");
    return condition;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw UsageError("bad condition: " + problem, point_at(std::string(text_), rest_.data() - text_.data()));
  }

  void skip(size_t count) {
    rest_.remove_prefix(count);
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
  }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    skip(token.size());
    return true;
  }

  template <typename ParseOperand>
  Condition parse_chain(Condition::Kind kind, std::string_view token, ParseOperand parse_operand) {
    Condition chain{.kind = kind};
    do {
      chain.operands.push_back(parse_operand());
    } while (accept(token));
    return chain.operands.size() == 1 ? std::move(chain.operands.front()) : std::move(chain);
  }

  Condition parse_any_of(int depth) {
    return parse_chain(Condition::Kind::any_of, "||",
                       [&] { return parse_chain(Condition::Kind::all_of, "&&", [&] { return parse_term(depth); }); });
  }

  Condition parse_term(int depth) {
    if (depth > kDeepestNesting) fail("it nests more than " + std::to_string(kDeepestNesting) + " deep");
    if (accept("!")) return {.kind = Condition::Kind::negation, .operands = {parse_term(depth + 1)}};
    if (!accept("(")) return {.comparison = parse_comparison()};
    Condition inner = parse_any_of(depth + 1);
    if (!accept(")")) fail("expected ')'");
    return inner;
  }

  Comparison parse_comparison() {
    Comparison comparison;
    if (accept("$retval")) {
      comparison.field = "ret";
    } else {
      comparison.field =
          rest_.substr(0, std::find_if_not(rest_.begin(), rest_.end(), is_identifier_char) - rest_.begin());
      if (!is_identifier(comparison.field)) fail("expected the name of a field");
      skip(comparison.field.size());
    }
    const auto* found = std::find_if(std::begin(kOperators), std::end(kOperators),
                                     [&](const auto& entry) { return rest_.starts_with(entry.first); });
    if (found == std::end(kOperators) || rest_.starts_with("&&")) fail("expected one of == != < <= > >= & ~");
    comparison.op = found->second;
    skip(found->first.size());
    parse_constant(comparison);
    return comparison;
  }

  void parse_constant(Comparison& comparison) {
    const bool is_quoted = rest_.starts_with('"') || rest_.starts_with('\'');
    const size_t end =
        is_quoted ? rest_.find(rest_.front(), 1) : std::min(rest_.find_first_of(" \t\n()&|"), rest_.size());
    if (end == rest_.npos) fail("this string has no end");
    if (end == 0) fail("expected a number or a string");
    comparison.text = is_quoted ? rest_.substr(1, end - 1) : rest_.substr(0, end);

    if (!is_quoted && comparison.op != Op::matches) {
      const auto integer = parse_c_integer(comparison.text);
      const auto time = comparison.field == kDurationField ? parse_duration(comparison.text, 0) : std::nullopt;
      comparison.is_number = integer || time;
      comparison.has_unit = time.has_value();
      comparison.number = time.value_or(integer.value_or(0));
    }
    const bool works_on_text =
        comparison.op == Op::equal || comparison.op == Op::unequal || comparison.op == Op::matches;
    if (!comparison.is_number && !works_on_text)
      fail(comparison.field == kDurationField ? "expected a time, such as 250us or 1.5ms" : "expected a number");
    skip(end + (is_quoted ? 1 : 0));
  }

  std::string_view text_;
  std::string_view rest_;
};

void collect_fields(const Condition& condition, std::vector<std::string>& fields) {
  if (condition.kind == Condition::Kind::comparison && !includes(fields, condition.comparison.field))
    fields.push_back(condition.comparison.field);
  for (const Condition& operand : condition.operands) collect_fields(operand, fields);
}

std::string kernel_comparison(const Comparison& comparison) {
  const auto* spelling = std::find_if(std::begin(kOperators), std::end(kOperators),
                                      [&](const auto& entry) { return entry.second == comparison.op; });
  const std::string quote = comparison.is_number ? "" : contains(comparison.text, "\"") ? "'" : "\"";
  return comparison.field + " " + std::string(spelling->first) + " " + quote + comparison.text + quote;
}

}  // namespace

Condition Condition::parse(std::string_view text) {
  if (text.size() > kLongestCondition)
    throw UsageError("a condition may have at most " + count_of(kLongestCondition, "character"));
  return ConditionParser(text).parse_all();
}

std::vector<std::string> Condition::fields() const {
  std::vector<std::string> names;
  collect_fields(*this, names);
  return names;
}

std::string Condition::to_kernel_filter() const {
  if (kind == Kind::comparison) return kernel_comparison(comparison);
  auto parts = each_of(operands, [](auto& operand) { return "(" + operand.to_kernel_filter() + ")"; });
  return kind == Kind::negation ? "!" + parts.front() : join(parts, kind == Kind::all_of ? " && " : " || ");
}

bool is_universal_field(std::string_view name) {
  for (const std::string_view universal : {"comm", "COMM", "common_comm", "cpu", "CPU", "common_cpu", "common_pid",
                                           "common_flags", "common_preempt_count", "common_type"}) {
    if (name == universal) return true;
  }
  return false;
}

std::string either_condition(const std::string& a, const std::string& b) {
  return a == b ? a : a.empty() || b.empty() ? "" : "(" + a + ") || (" + b + ")";
}

std::vector<std::string> fields_in(const std::string& condition) {
  return condition.empty() ? std::vector<std::string>() : Condition::parse(condition).fields();
}

bool mentions(const std::string& condition, std::string_view field) { return includes(fields_in(condition), field); }

std::string both_conditions(const std::string& a, const std::string& b) {
  return a.empty() ? b : b.empty() ? a : "(" + a + ") && (" + b + ")";
}

}  // namespace zond
