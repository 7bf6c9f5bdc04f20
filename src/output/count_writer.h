#pragma once

#include "analysis/counts/counts.h"
#include "output/record_writer.h"

namespace zond {

class CountWriter {
 public:
  // `counts_functions` if every row will be a function's.
  CountWriter(Output& output, bool has_intervals, bool counts_functions);

  // The rows must be arranged. As text, each CPU gets a table of its own. `ts_ns` is the end of an interval.
  void write(const std::vector<CountRow>& rows, std::optional<uint64_t> ts_ns = std::nullopt);

 private:
  void write_tables(const std::vector<CountRow>& rows);

  Output& output_;
  RecordWriter records_;
  std::string heading_;
  bool has_intervals_;
};

// For the rows whose times cover some of their calls, but not all.
void tell_of_untimed_calls(std::vector<CountRow> rows);

}  // namespace zond
