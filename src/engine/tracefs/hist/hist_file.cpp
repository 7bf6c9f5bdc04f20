#include "engine/tracefs/hist/hist_file.h"

#include "base/error.h"
#include "base/strings.h"

namespace zond {
namespace {

[[noreturn]] void fail_to_read_hist() {
  throw Error("cannot understand the kernel's histogram", "--engine host does without it");
}

// { comm: cat          , fd:          3, count: ~ 2^12 } hitcount:          2  count:       8192
class HistEntryParser {
 public:
  explicit HistEntryParser(std::string_view& text) : rest_(text) {}

  HistFile::Entry parse(const std::vector<bool>& is_text) {
    HistFile::Entry entry;
    const char* start = rest_.data();
    for (size_t i = 0; i < is_text.size(); ++i) {
      skip_past(": ");
      if (is_text[i]) {
        entry.texts.push_back(take_text(i + 1 < is_text.size() ? ", " : " } hitcount:"));
      } else {
        entry.has_exponent = take_prefix(rest_, "~ 2^");
        entry.numbers.push_back(take_number());
      }
    }
    entry.key_text = {start, rest_.data()};
    skip_past("} hitcount:");
    entry.hits = take_number();
    if (!rest_.starts_with('\n')) {
      skip_past(":");
      entry.sum = take_number();
    }
    skip_past("\n");
    return entry;
  }

 private:
  void skip_past(std::string_view mark) {
    const size_t at = rest_.find(mark);
    if (at == rest_.npos) fail_to_read_hist();
    rest_.remove_prefix(at + mark.size());
  }

  // Text is not quoted, but it is padded to 50 columns, so whatever a task's name holds cannot end it early.
  std::string_view take_text(std::string_view end) {
    const size_t length = rest_.find(end, 50);
    if (length == rest_.npos) fail_to_read_hist();
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return text;
  }

  uint64_t take_number() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of("~ "), rest_.size()));
    const bool is_negative = take_prefix(rest_, "-");
    const size_t length = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    const auto number = parse_number(rest_.substr(0, length));
    if (!number) fail_to_read_hist();
    rest_.remove_prefix(length);
    return is_negative ? 0 - *number : *number;
  }

  std::string_view& rest_;
};

[[noreturn]] void fail_for_lack_of_table() {
  throw Error("the kernel's histogram is gone", "someone has removed zond's trigger");
}

void skip_comments(std::string_view& text) {
  while (text.starts_with('#') || text.starts_with('\n')) take_until(text, '\n');
}

uint64_t take_total(std::string_view& text, std::string_view label) {
  const auto total = parse_number(value_after(take_until(text, '\n'), label));
  if (!total) fail_to_read_hist();
  return *total;
}

}  // namespace

uint64_t HistFile::dropped_in(std::string_view text) {
  const size_t totals = text.rfind("\nTotals:\n");
  const auto dropped =
      totals == text.npos ? std::nullopt : parse_number(value_after(text.substr(totals), "    Dropped:"));
  if (!dropped) fail_for_lack_of_table();
  return *dropped;
}

HistFile HistFile::parse(std::string_view text, const std::vector<bool>& is_text) {
  if (!contains(text, "\nTotals:\n")) fail_for_lack_of_table();
  HistFile file;
  for (skip_comments(text); !text.empty(); skip_comments(text)) {
    const size_t earlier_entries = file.entries.size();
    while (text.starts_with("{ ")) file.entries.push_back(HistEntryParser(text).parse(is_text));
    skip_comments(text);
    if (!take_prefix(text, "Totals:\n")) fail_to_read_hist();
    take_total(text, "    Hits:");
    if (take_total(text, "    Entries:") != file.entries.size() - earlier_entries) fail_to_read_hist();
    file.dropped += take_total(text, "    Dropped:");
  }
  return file;
}

}  // namespace zond
