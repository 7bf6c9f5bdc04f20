#include "recording/text/line_feeder.h"

#include <utility>

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kLongestLine = 60'000;  // An event's strings are found by 16-bit offsets.
constexpr size_t kTextBlockSize = kMebibyte;
constexpr size_t kMostLinesInBlock = 32'768;  // A scanned line takes room however short it is.

}  // namespace

LineFeeder::LineFeeder(const InputFile& file, uint64_t offset, TextParser& parser)
    : block_{.end_offset = offset}, file_(file), parser_(parser), job_([this] { read_ahead(); }) {
  const std::string start = file.read_some(0, kLongestLine);
  if (!contains(start, "\n") && contains(start, "\r")) separator_ = '\r';
  job_.start();
}

void LineFeeder::read_ahead() {
  if (!ahead_.bytes) ahead_.bytes = std::make_unique_for_overwrite<char[]>(kTextBlockSize);
  const size_t size = file_.read(block_.end_offset, ahead_.bytes.get(), kTextBlockSize);
  std::string_view text(ahead_.bytes.get(), size);
  bool is_in_long_line = block_.ends_in_long_line;
  const auto add = [&](std::string_view line) {
    if (std::exchange(is_in_long_line, false) || line.size() > kLongestLine) {
      ahead_.lines.emplace_back();
    } else {
      ahead_.lines.emplace_back(std::in_place, line);
    }
  };
  ahead_.lines.clear();
  size_t end = 0;
  for (; (end = text.find(separator_)) != text.npos && ahead_.lines.size() < kMostLinesInBlock;
       text.remove_prefix(end + 1))
    add(text.substr(0, end));
  const bool has_lines_left = end != text.npos;
  ahead_.is_last = !has_lines_left && size < kTextBlockSize;
  if (ahead_.is_last && (!text.empty() || is_in_long_line)) add(text);
  ahead_.ends_in_long_line = !has_lines_left && text.size() > kLongestLine;
  ahead_.end_offset = block_.end_offset + (ahead_.ends_in_long_line ? size : size - text.size());
}

bool LineFeeder::feed_block() {
  job_.wait();
  std::swap(block_, ahead_);
  if (!block_.is_last) job_.start();
  for (std::optional<ScannedLine>& line : block_.lines) line ? parser_.parse(*line) : parser_.skip_long_line();
  return !block_.is_last;
}

}  // namespace zond
