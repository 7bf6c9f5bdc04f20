#include "recording/line_feeder.h"

#include <utility>

#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kLongestLine = 60'000;  // An event's strings are found by 16-bit offsets.
constexpr size_t kTextBlockSize = 256 * kKibibyte;

}  // namespace

LineFeeder::LineFeeder(const InputFile& file, uint64_t offset, TextParser& parser)
    : offset_(offset),
      parser_(parser),
      block_(std::make_unique_for_overwrite<char[]>(kTextBlockSize)),
      ahead_(std::make_unique_for_overwrite<char[]>(kTextBlockSize)),
      job_([this, &file] { ahead_size_ = file.read(offset_, ahead_.get(), kTextBlockSize); }) {
  const std::string start = file.read_some(0, kLongestLine);
  if (!contains(start, "\n") && contains(start, "\r")) separator_ = '\r';
  job_.start();
}

bool LineFeeder::feed_block() {
  job_.wait();
  std::swap(block_, ahead_);
  const std::string_view block(block_.get(), ahead_size_);
  const bool is_last = block.size() < kTextBlockSize;
  std::string_view lines = block.substr(0, block.rfind(separator_) + 1);
  const std::string_view rest = block.substr(lines.size());
  const bool rest_is_long = rest.size() > kLongestLine;
  offset_ += rest_is_long ? block.size() : lines.size();
  if (!is_last) job_.start();

  while (!lines.empty()) feed(take_until(lines, separator_));
  if (is_last && (!rest.empty() || is_in_long_line_)) feed(rest);
  is_in_long_line_ = rest_is_long;
  return !is_last;
}

void LineFeeder::feed(std::string_view line) {
  if (std::exchange(is_in_long_line_, false) || line.size() > kLongestLine) return parser_.skip_long_line();
  parser_.parse(line);
}

}  // namespace zond
