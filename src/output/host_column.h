#pragma once

#include <map>
#include <string>
#include <string_view>

#include "output/output.h"

namespace zond {

// Merges the results of several targets, whole record by whole record, and says in each whose it is.
class HostColumn {
 public:
  HostColumn(Output& output, size_t width) : output_(output), width_(width) {}

  // The bytes may end anywhere. An empty host stands for all of them together: null, or an empty cell.
  void add(const std::string& host, std::string_view bytes);
  void end(const std::string& host);

  // JSON's summaries are held back, to come last.
  void write_summaries();

 private:
  struct Stream {
    std::string pending;
    size_t scanned = 0;
    bool is_in_quotes = false;
    bool has_begun = false;
  };

  void put_record(const std::string& host, Stream& stream, std::string_view record);

  Output& output_;
  size_t width_;
  std::map<std::string, Stream> streams_;
  std::string csv_header_;
  TextBuffer summaries_;
};

}  // namespace zond
