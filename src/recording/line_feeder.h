#pragma once

#include <memory>

#include "base/job.h"
#include "recording/input_file.h"
#include "recording/text_parser.h"

namespace zond {

// Gives a file's lines to a parser, a block at a time, while another thread reads the block that comes next.
class LineFeeder {
 public:
  LineFeeder(const InputFile& file, uint64_t offset, TextParser& parser);

  // Of the next line.
  uint64_t offset() const { return offset_; }
  bool is_at_line_start() const { return !is_in_long_line_; }

  // False after the last.
  bool feed_block();

 private:
  void feed(std::string_view line);

  uint64_t offset_;
  TextParser& parser_;
  char separator_ = '\n';
  bool is_in_long_line_ = false;
  std::unique_ptr<char[]> block_;
  std::unique_ptr<char[]> ahead_;  // the job's, as its size is
  size_t ahead_size_ = 0;
  Job job_;
};

}  // namespace zond
