#pragma once

#include <memory>
#include <vector>

#include "base/job.h"
#include "recording/input_file.h"
#include "recording/text/text_parser.h"

namespace zond {

// Gives a file's lines to a parser, a block at a time, while another thread reads and scans the block that comes next.
class LineFeeder {
 public:
  LineFeeder(const InputFile& file, uint64_t offset, TextParser& parser);

  // Of the next line.
  uint64_t offset() const { return block_.end_offset; }
  bool is_at_line_start() const { return !block_.ends_in_long_line; }

  // False after the last.
  bool feed_block();

 private:
  struct alignas(128) Block {
    std::unique_ptr<char[]> bytes;
    std::vector<std::optional<ScannedLine>> lines;  // nothing for one that is too long
    uint64_t end_offset = 0;
    bool ends_in_long_line = false;
    bool is_last = false;
  };

  void read_ahead();

  Block block_;
  Block ahead_;  // the job's
  const InputFile& file_;
  TextParser& parser_;
  char separator_ = '\n';
  Job job_;
};

}  // namespace zond
