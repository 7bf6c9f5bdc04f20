#pragma once

#include <optional>

#include "analysis/hist/histogram.h"
#include "output/record_writer.h"

namespace zond {

// Counts as a table with bars; with --of, a block of bars for each key.
class HistogramWriter {
 public:
  HistogramWriter(Output& output, const HistogramSpec& spec, bool has_intervals);

  // `ts_ns` is the end of an interval.
  void write(const Histogram& histogram, std::optional<uint64_t> ts_ns = std::nullopt);

 private:
  void put_key(JsonWriter& json, const HistogramRow& row) const;
  void write_key_texts(const HistogramRow& row);
  void write_records(const HistogramRow& row, std::optional<uint64_t> ts_ns);
  void write_counts(const Histogram& histogram);
  void write_block(const HistogramRow& row);
  void write_bars(const HistogramRow& row);
  std::string sum_text(const Sums& sums, size_t index) const;
  void end_with_sums(RecordWriter& record, std::optional<uint64_t> ts_ns, const Sums& sums) const;
  std::string amount(double value) const;
  std::string range_of(const Bucket& bucket) const;

  Output& output_;
  const HistogramSpec& spec_;
  RecordWriter buckets_;
  std::array<bool, HistogramSpec::kMostSums> are_sums_signed_{};
};

}  // namespace zond
