#include "recording/text/text_line.h"

#include <utility>

#include "base/digits.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kLongestComm = 16;
constexpr std::string_view kDelayMarks = "+!#*@$";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Reads a line from left to right. It is cheap to copy, which is how a failed attempt is undone.
class LineScanner {
 public:
  explicit LineScanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }
  char peek() const { return at_ == end_ ? '\0' : *at_; }

  size_t skip_blanks() {
    const char* at = at_;
    while (end_ - at >= 4 && load<uint32_t>(at) == 0x20202020) at += 4;
    while (at != end_ && is_blank(*at)) ++at;
    return at - std::exchange(at_, at);
  }

  bool take(char c) { return at_ != end_ && *at_ == c && ++at_ != nullptr; }
  bool take(std::string_view text) { return has_prefix(rest(), text) && (at_ += text.size()) != nullptr; }
  bool take_any(std::string_view letters) { return letters.find(peek()) != letters.npos && take(peek()); }

  // Returns the number of digits.
  size_t number(uint64_t& value) {
    const char* at = at_;
    uint64_t sum = 0;
    for (; at != end_ && is_digit(*at); ++at) sum = 10 * sum + (*at - '0');
    value = sum;
    return at - std::exchange(at_, at);
  }

  // "12.345" in units of 10^-decimals. `has_point` tells it from a plain "12", which is not scaled.
  bool decimal(uint64_t& value, size_t decimals, bool& has_point) {
    static constexpr uint64_t kPowers[] = {1,       10,        100,        1'000,       10'000,
                                           100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
    if (number(value) == 0) return false;
    has_point = take('.');
    if (!has_point) return true;
    uint64_t fraction = 0;
    const size_t digits = number(fraction);
    if (digits > 9) return false;
    value = value * kPowers[decimals] +
            (digits <= decimals ? fraction * kPowers[decimals - digits] : fraction / kPowers[digits - decimals]);
    return true;
  }

  std::string_view flags_word() {
    const std::string_view word = rest().substr(0, name_length(rest()));
    at_ += word.size();
    return word;
  }

 private:
  const char* at_;
  const char* end_;
};

constexpr uint8_t hex_flag_digit(char c) { return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 0; }

// Three letters, then digits. RT kernels have a fourth letter for lazy rescheduling, and a third digit.
void parse_flags(std::string_view word, LineHead& head) {
  using namespace event_flag;
  if (word.size() < 3) return;
  const size_t context_at = word.size() >= 7 ? 3 : 2;
  const char irqs = word[0];
  const char resched = word[1];
  const char context = word[context_at];
  const auto bit = []<size_t kSize>(uint8_t flag, char letter, const char(&letters)[kSize]) {
    bool is_among = false;
    for (size_t i = 0; i + 1 < kSize; ++i) is_among |= letters[i] == letter;
    return is_among ? flag : 0;
  };
  head.has_flags = true;
  head.flags = bit(kIrqsOff, irqs, "dD") | bit(kBottomHalvesOff, irqs, "bD");
  if (resched != '.') {
    head.flags |=
        bit(kNeedResched, resched, "nNBb") | bit(kPreemptResched, resched, "pNBL") | bit(kLazyResched, resched, "lLBb");
  }
  if (context != '.')
    head.flags |= bit(kHardirq, context, "hHZ") | bit(kSoftirq, context, "sH") | bit(kNmi, context, "zZ");
  if (word.size() > context_at + 1) head.preempt_count = hex_flag_digit(word[context_at + 1]);
  if (word.size() > context_at + 2) head.preempt_count |= hex_flag_digit(word.back()) << 4;
}

std::string_view without_trailing_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// "comm-123". What is too long for a name starts with an instance, a prompt or a log's prefix.
bool parse_task(std::string_view text, LineHead& head) {
  text = without_trailing_blanks(text);
  size_t digits = text.size();
  while (digits > 0 && is_digit(text[digits - 1])) --digits;
  uint64_t tid = 0;
  if (digits == 0 || digits == text.size() || text.size() - digits > 9 || text[digits - 1] != '-') return false;
  LineScanner(text.substr(digits)).number(tid);
  head.tid = static_cast<Tid>(tid);

  LineScanner name(text.substr(0, digits - 1));
  name.skip_blanks();
  head.comm = name.rest();
  if (head.comm.size() <= kLongestComm) return true;
  const size_t colon = head.comm.find(": ");
  const size_t gap = head.comm.rfind("  ");
  if (colon != head.comm.npos && !contains(head.comm.substr(0, colon), " ")) {
    head.instance = head.comm.substr(0, colon);
    head.comm = trim(head.comm.substr(colon + 1));
  } else if (gap != head.comm.npos) {
    head.comm.remove_prefix(gap + 2);
  }
  return true;
}

// The same with an optional "(  123)" or "(-----)" after it.
bool parse_task_and_process(std::string_view text, LineHead& head) {
  text = without_trailing_blanks(text);
  if (const size_t open = text.ends_with(')') ? text.rfind('(') : text.npos; open != text.npos) {
    head.process = parse_number<Tid>(trim(text.substr(open + 1, text.size() - open - 2))).value_or(0);
    text = text.substr(0, open);
  }
  return parse_task(text, head);
}

bool take_cpu(LineScanner& scanner, LineHead& head) {
  uint64_t cpu = 0;
  const size_t digits = scanner.number(cpu);
  head.cpu = cpu;
  return digits > 0 && digits < 6 && cpu < kMaxCpus;
}

// "d.h2.  12.345678: ", "12.345678: " or, in the latency layout, "d.h2.  664us+: ".
bool take_flags_and_time(LineScanner& scanner, LineHead& head) {
  scanner.skip_blanks();
  if (!is_digit(scanner.peek())) {
    const std::string_view word = scanner.flags_word();
    if (word.size() > 8 || scanner.skip_blanks() == 0) return false;
    parse_flags(word, head);
  }
  bool has_point = false;
  if (!scanner.decimal(head.ts_ns, 9, has_point)) return false;
  if (!has_point && scanner.take("us")) {
    head.ts_ns *= kMicrosecond;
    if (!scanner.take(' ')) scanner.take_any(kDelayMarks);
  } else {
    head.is_counter = !has_point;
  }
  head.has_time = true;
  return scanner.take(':') && (scanner.take(' ') || scanner.take('\t') || scanner.rest().empty());
}

std::optional<std::string_view> parse_usual_layout(std::string_view line, size_t from, LineHead& head) {
  constexpr size_t kLatestBracket = 160;
  const std::string_view start = line.substr(0, kLatestBracket);
  for (size_t open = start.find('[', from); open != start.npos; open = start.find('[', open + 1)) {
    head = {};
    LineScanner scanner(line.substr(open + 1));
    if (take_cpu(scanner, head) && scanner.take(']') && take_flags_and_time(scanner, head) &&
        parse_task_and_process(line.substr(0, open), head)) {
      return scanner.rest();
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> parse_latency_layout(std::string_view line, LineHead& head) {
  const std::string_view start = line.substr(0, 48);
  for (size_t dash = start.find('-'); dash != start.npos; dash = start.find('-', dash + 1)) {
    head = {};
    LineScanner scanner(line.substr(dash + 1));
    uint64_t tid = 0;
    if (scanner.number(tid) == 0 || scanner.skip_blanks() == 0) continue;
    const std::string_view task = line.substr(0, scanner.rest().data() - line.data());
    if (take_cpu(scanner, head) && take_flags_and_time(scanner, head) && parse_task(task, head)) return scanner.rest();
  }
  return std::nullopt;
}

// Runs `column` on the text after any blanks, and keeps what it took only if it succeeds.
bool take_column(LineScanner& scanner, const auto& column) {
  LineScanner attempt = scanner;
  attempt.skip_blanks();
  if (!column(attempt)) return false;
  scanner = attempt;
  return true;
}

bool take_bar(LineScanner& scanner) {
  scanner.skip_blanks();
  return scanner.take('|');
}

bool take_graph_cpu(LineScanner& scanner, LineHead& head) {
  LineHead found;
  scanner.skip_blanks();
  if (!take_cpu(scanner, found) || !scanner.take(')')) return false;
  head.cpu = found.cpu;
  return true;
}

bool take_graph_task(LineScanner& scanner, LineHead& head) {
  const std::string_view start = scanner.rest().substr(0, kLongestComm + 16);
  for (size_t bar = start.find('|'); bar != start.npos; bar = start.find('|', bar + 1)) {
    if (bar > 0 && parse_task(start.substr(0, bar), head)) return scanner.take(start.substr(0, bar + 1));
  }
  return false;
}

bool take_duration(LineScanner& scanner, GraphLine& line) {
  if (scanner.take_any(kDelayMarks)) scanner.skip_blanks();
  uint64_t duration = 0;
  bool has_point = false;
  if (!scanner.decimal(duration, 3, has_point)) return scanner.take('|');
  scanner.skip_blanks();
  if (!scanner.take("us") || !take_bar(scanner)) return false;
  line.duration_ns = has_point ? duration : duration * kMicrosecond;
  return true;
}

bool take_graph_columns(LineScanner& scanner, LineHead& head, GraphLine& line) {
  const size_t length = scanner.rest().size();
  take_column(scanner, [&](LineScanner& column) {
    uint64_t ts_ns = 0;
    bool has_point = false;
    if (!column.decimal(ts_ns, 9, has_point) || !has_point || !take_bar(column)) return false;
    head.ts_ns = ts_ns;
    return head.has_time = true;
  });
  take_column(scanner, [&](LineScanner& column) {  // The latency tracers' relative time, which the CPU follows.
    uint64_t us = 0;
    if (column.number(us) == 0 || !column.take(" us") || !take_bar(column) || !take_graph_cpu(column, head))
      return false;
    if (!head.has_time) head.ts_ns = us * kMicrosecond;
    return head.has_time = true;
  });
  take_column(scanner, [&](LineScanner& column) { return take_graph_cpu(column, head); });
  take_column(scanner, [&](LineScanner& column) { return take_graph_task(column, head); });
  take_column(scanner, [&](LineScanner& column) {
    const std::string_view word = column.flags_word();
    if (word.size() < 4 || word.size() > 7 || is_digit(word[0]) || !take_bar(column)) return false;
    parse_flags(word, head);
    return true;
  });
  take_column(scanner, [&](LineScanner& column) { return take_duration(column, line); });
  return scanner.rest().size() != length;
}

// "/* name = 0x1 */", "/* name ret=0x1 */", "/* = -22 */", "/* name */" or "/* <-caller ret=0x0 */".
void parse_call_comment(std::string_view comment, GraphLine& line) {
  comment = trim(comment);
  if (!take_prefix(comment, "/*") || !comment.ends_with("*/")) return;
  comment.remove_suffix(2);
  if (const size_t equals = comment.rfind('='); equals != comment.npos) {
    line.return_value = parse_trace_integer(trim(comment.substr(equals + 1)));
    comment = comment.substr(0, equals);
    if (comment.ends_with(" ret")) comment.remove_suffix(4);
  }
  if (line.kind == GraphLine::Kind::exit) line.text = function_name_in(trim(comment));
}

bool parse_graph_body(std::string_view body, GraphLine& line) {
  if (body.starts_with("==========>") || body.starts_with("<==========")) {
    line.kind = GraphLine::Kind::interrupt_arrow;
    return true;
  }
  if (take_prefix(body, "/* ")) {
    line.kind = GraphLine::Kind::comment;
    line.text = body.substr(0, body.ends_with(" */") ? body.size() - 3 : body.size());
    return true;
  }
  if (take_prefix(body, "}")) {
    line.kind = GraphLine::Kind::exit;
    if (!body.empty()) parse_call_comment(body, line);
    return true;
  }
  const size_t open = body.find('(');
  const size_t close = body.find(')', open);
  if (close == body.npos) return false;
  line.text = function_name_in(body.substr(0, open));
  body.remove_prefix(close + 1);
  line.kind = take_prefix(body, ";") ? GraphLine::Kind::leaf : GraphLine::Kind::entry;
  if (line.kind == GraphLine::Kind::entry && !take_prefix(body, " {")) return false;
  if (!body.empty()) parse_call_comment(body, line);
  return !line.text.empty();
}

}  // namespace

std::optional<std::string_view> parse_event_line(std::string_view line, LineHead& head) {
  const std::optional<std::string_view> body = parse_usual_layout(line, 0, head);
  if (!body) return parse_latency_layout(line, head);
  // A whole head that fits into a task's name is one.
  if (static_cast<size_t>(body->data() - head.comm.data()) <= kLongestComm) {
    LineHead longer;
    const std::optional<std::string_view> later = parse_usual_layout(line, body->data() - line.data(), longer);
    if (later && longer.comm.size() <= kLongestComm) return head = longer, later;
  }
  return body;
}

std::optional<GraphLine> parse_graph_line(std::string_view text, LineHead& head) {
  GraphLine line;
  LineScanner scanner(text);
  line.has_columns = take_graph_columns(scanner, head, line);
  const size_t indent = scanner.skip_blanks();
  line.depth = indent / 2 - (line.has_columns && indent >= 2 ? 1 : 0);
  return parse_graph_body(without_trailing_blanks(scanner.rest()), line) ? std::optional(line) : std::nullopt;
}

bool parse_task_switch(std::string_view line, LineHead& from, LineHead& to) {
  LineScanner scanner(line);
  if (!take_graph_cpu(scanner, from)) return false;
  to.cpu = from.cpu;
  line = scanner.rest();
  for (size_t arrow = line.find(" => "); arrow != line.npos; arrow = line.find(" => ", arrow + 1)) {
    if (parse_task(line.substr(0, arrow), from) && parse_task(line.substr(arrow + 4), to)) return true;
  }
  return false;
}

std::optional<Loss> parse_loss_line(std::string_view line) {
  const size_t start = line.find("CPU:");
  if (start == line.npos || (!line.ends_with(" EVENTS]") && !line.ends_with("EVENTS DROPPED]"))) return std::nullopt;
  LineScanner scanner(line.substr(start + 4));
  LineHead head;
  if (!take_cpu(scanner, head) || !scanner.take(" [")) return std::nullopt;
  scanner.take("LOST ");
  uint64_t count = 0;
  return Loss{.cpu = head.cpu, .count = scanner.number(count) != 0 ? std::optional(count) : std::nullopt};
}

size_t name_length(std::string_view text) {
  size_t length = 0;
  // Eight bytes at a time. Adding to the low seven bits of each byte carries into its top bit if it is large enough.
  for (; length + 8 <= text.size(); length += 8) {
    const auto bytes = load<uint64_t>(&text[length], needs_swap(false));
    const auto within = [](uint64_t low_bits, uint64_t first, uint64_t last) {
      return (low_bits + (0x80 - first) * kEveryByte) & ~(low_bits + (0x7f - last) * kEveryByte);
    };
    const uint64_t low = bytes & 0x7f * kEveryByte;
    const uint64_t is_name = within(low | 0x20 * kEveryByte, 'a', 'z') | within(low, '0', '9') | within(low, '_', '_') |
                             within(low, '.', '.');
    if (const uint64_t others = (~is_name | bytes) & 0x80 * kEveryByte) return length + std::countr_zero(others) / 8;
  }
  while (length < text.size() && (is_identifier_char(text[length]) || text[length] == '.')) ++length;
  return length;
}

std::string_view function_name_in(std::string_view text) {
  const size_t length = name_length(text);
  const std::string_view rest = text.substr(length);
  if (rest.empty()) return text;
  if (rest.starts_with(" [") && rest.find(']') != rest.npos) return text.substr(0, length + rest.find(']') + 1);
  const bool is_decoration = rest.starts_with("+0x") || rest.starts_with(" <f") || rest.starts_with(" <c") ||
                             rest.starts_with(" <0") || (rest.starts_with(" (") && rest.ends_with(')'));
  return is_decoration ? text.substr(0, length) : std::string_view();
}

std::optional<uint64_t> parse_trace_integer(std::string_view text) {
  if (take_prefix(text, "0x")) return parse_number(text, 16);
  if (text.starts_with('-')) return parse_number<int64_t>(text);
  // So many digits after a zero are a pointer without its 0x.
  return text.size() >= 8 && text[0] == '0' ? std::nullopt : parse_number(text);
}

}  // namespace zond
