#pragma once

#include <optional>
#include <vector>

#include "analysis/counts.h"
#include "output/record_writer.h"

namespace zond {

class CountWriter {
 public:
  CountWriter(Output& output, bool has_intervals);

  // The rows must be arranged. As text, each CPU gets a table of its own. `ts_ns` is the end of an interval.
  void write(const std::vector<CountRow>& rows, std::optional<uint64_t> ts_ns = std::nullopt);

 private:
  void write_tables(const std::vector<CountRow>& rows);

  Output& output_;
  RecordWriter records_;
};

}  // namespace zond
