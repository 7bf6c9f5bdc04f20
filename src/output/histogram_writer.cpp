#include "output/histogram_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "base/units.h"
#include "output/table.h"

namespace zond {
namespace {

std::vector<std::string_view> bucket_keys(const HistogramSpec& spec, bool has_intervals) {
  std::vector<std::string_view> keys = {"key", "hits"};
  if (!spec.of.empty()) keys.insert(keys.end(), {"low", "high"});
  if (!spec.sums.empty()) keys.emplace_back("sums");
  if (has_intervals) keys.emplace_back("ts_ns");
  return keys;
}

JsonWriter& put_key_value(JsonWriter& json, const KeyValue& value) {
  switch (value.kind) {
    case KeyValue::Kind::number:
    case KeyValue::Kind::hex: return json.value(value.number);
    case KeyValue::Kind::signed_number: return json.value(static_cast<int64_t>(value.number));
    case KeyValue::Kind::pointer: return json.hex(value.number);
    case KeyValue::Kind::text: return json.value(value.text);
    case KeyValue::Kind::stack: return json.value(value.frames);
    case KeyValue::Kind::unknown: break;
  }
  return json.null();
}

std::string key_value_text(const KeyValue& value) {
  if (value.kind == KeyValue::Kind::text || !value.text.empty()) return value.text;
  if (value.kind == KeyValue::Kind::unknown) return "?";
  const bool is_hex = value.kind == KeyValue::Kind::pointer || value.kind == KeyValue::Kind::hex;
  JsonWriter json;
  return is_hex ? fmt::format("{:#x}", value.number) : put_key_value(json, value).text();
}

// Any hit at all gets a mark.
std::string bar_of(uint64_t hits, uint64_t most) {
  constexpr double kWidth = 40;
  const auto length = static_cast<size_t>(kWidth * static_cast<double>(hits) / static_cast<double>(most));
  return length == 0 && hits > 0 ? "." : std::string(length, '#');
}

}  // namespace

HistogramWriter::HistogramWriter(Output& output, const HistogramSpec& spec, bool has_intervals)
    : output_(output), spec_(spec), buckets_(output, "bucket", bucket_keys(spec, has_intervals)) {}

void HistogramWriter::write(const Histogram& histogram, std::optional<uint64_t> ts_ns) {
  const bool is_text = output_.format() == Format::text;
  are_sums_signed_ = histogram.are_sums_signed;
  if (is_text && spec_.of.empty() && !spec_.shows_stacks()) return write_counts(histogram);
  for (const HistogramRow& row : histogram.rows) {
    if (is_text && &row != histogram.rows.data()) output_.text().put('\n');
    is_text ? write_block(row) : write_records(row, ts_ns);
    if (output_.format() == Format::json) write_key_texts(row);
    output_.flush_if_full();
  }
}

void HistogramWriter::put_key(JsonWriter& json, const HistogramRow& row) const {
  json.open('{');
  for (size_t i = 0; i < row.key.size(); ++i) put_key_value(json.key(spec_.key_titles()[i]), row.key[i]);
  json.close('}');
}

void HistogramWriter::write_key_texts(const HistogramRow& row) {
  const auto is_shown_otherwise = [](const KeyValue& value) {
    return value.kind == KeyValue::Kind::hex || (value.kind != KeyValue::Kind::text && !value.text.empty());
  };
  if (std::ranges::none_of(row.key, is_shown_otherwise)) return;
  const auto put_texts = [&](JsonWriter& json) {
    json.open('{');
    for (size_t i = 0; i < row.key.size(); ++i) {
      if (is_shown_otherwise(row.key[i])) json.member(spec_.key_titles()[i], key_value_text(row.key[i]));
    }
    json.close('}');
  };
  RecordWriter record(output_, "key", {"key", "decoded"});
  record.begin().nested([&](JsonWriter& json) { put_key(json, row); }).nested(put_texts).end();
}

void HistogramWriter::write_records(const HistogramRow& row, std::optional<uint64_t> ts_ns) {
  const auto key = [&](JsonWriter& json) { put_key(json, row); };
  if (spec_.of.empty()) return end_with_sums(buckets_.begin().nested(key).number(row.hits), ts_ns, row.sums);

  for (const Bucket& bucket : row.buckets) {
    buckets_.begin().nested(key).number(bucket.hits);
    end_with_sums(bucket.is_negative ? buckets_.null().number(-1) : buckets_.number(bucket.low).number(bucket.high),
                  ts_ns, bucket.sums);
  }
  if (output_.format() != Format::json) return;
  RecordWriter spread(output_, "distribution", {"key", "hits", "avg", "p50", "p90", "p99", "ts_ns"});
  spread.begin().nested(key).number(row.hits).number(row.mean());
  spread.number(row.percentile(50)).number(row.percentile(90)).number(row.percentile(99));
  (ts_ns ? spread.number(*ts_ns) : spread).end();
}

void HistogramWriter::end_with_sums(RecordWriter& record, std::optional<uint64_t> ts_ns, const Sums& sums) const {
  const auto put_sums = [&](JsonWriter& json) {
    json.open('{');
    for (size_t i = 0; i < spec_.sums.size(); ++i)
      are_sums_signed_[i] ? json.member(spec_.sums[i], static_cast<int64_t>(sums[i]))
                          : json.member(spec_.sums[i], sums[i]);
    json.close('}');
  };
  if (!spec_.sums.empty()) record.nested(put_sums);
  (ts_ns ? record.number(*ts_ns) : record).end();
}

std::string HistogramWriter::sum_text(const Sums& sums, size_t index) const {
  if (spec_.sums[index] == "duration" && !are_sums_signed_[index]) return describe_duration(sums[index]);
  return are_sums_signed_[index] ? std::to_string(static_cast<int64_t>(sums[index])) : std::to_string(sums[index]);
}

void HistogramWriter::write_counts(const Histogram& histogram) {
  std::vector<Table::Column> columns;
  for (const std::string& name : spec_.key_titles()) columns.push_back({name, Table::Align::left});
  columns.push_back({"Hit"});
  for (const std::string& name : spec_.sums) columns.push_back({name});
  columns.push_back({"", Table::Align::left});
  const auto size_of = [&](const HistogramRow& row) {
    return spec_.sums.empty()                                             ? row.hits
           : are_sums_signed_[0] && static_cast<int64_t>(row.sums[0]) < 0 ? 0
                                                                          : row.sums[0];
  };
  uint64_t most = 1;
  for (const HistogramRow& row : histogram.rows) most = std::max(most, size_of(row));
  Table table(columns);
  for (const HistogramRow& row : histogram.rows) {
    auto cells = each_of(row.key, key_value_text);
    cells.push_back(std::to_string(row.hits));
    for (size_t i = 0; i < spec_.sums.size(); ++i) cells.push_back(sum_text(row.sums, i));
    cells.push_back(bar_of(size_of(row), most));
    table.add(std::move(cells));
  }
  table.print(output_);
}

std::string HistogramWriter::amount(double value) const {
  if (spec_.of == "duration" && value >= 0 && value < 1e19) return describe_duration(static_cast<uint64_t>(value));
  return fmt::format("{:.0f}", value);
}

std::string HistogramWriter::range_of(const Bucket& bucket) const {
  if (bucket.is_negative) return "< 0";
  if (spec_.of == "duration") return describe_duration(bucket.low) + " .. " + describe_duration(bucket.high);
  return bucket.low == bucket.high ? std::to_string(bucket.low) : fmt::format("{} .. {}", bucket.low, bucket.high);
}

void HistogramWriter::write_block(const HistogramRow& row) {
  TextBuffer heading;
  for (size_t i = 0; i < row.key.size(); ++i) {
    if (row.key[i].kind != KeyValue::Kind::stack)
      heading.put_printable(spec_.key_titles()[i] + "=" + key_value_text(row.key[i]) + "  ");
  }
  heading.put(count_of(row.hits, "hit"));
  for (size_t i = 0; i < spec_.sums.size(); ++i)
    heading.put("  " + spec_.sums[i] + " " + sum_text(row.sums, i) + " in all");
  if (!spec_.of.empty()) {
    heading.put(fmt::format("  avg {}  p50 ~{}  p90 ~{}  p99 ~{}", amount(row.mean()), amount(row.percentile(50)),
                            amount(row.percentile(90)), amount(row.percentile(99))));
  }
  output_.put_heading(heading.view());
  for (const KeyValue& value : row.key) {
    for (const std::string& frame : value.frames) {
      output_.text().put(" => ");
      output_.text().put_line(frame);
    }
  }
  if (!spec_.of.empty()) write_bars(row);
}

// Empty buckets between the others are shown too, so that the shape is true. A long run of them is one line.
void HistogramWriter::write_bars(const HistogramRow& row) {
  constexpr size_t kMostEmptyBuckets = 8;
  uint64_t most = 0;
  for (const Bucket& bucket : row.buckets) most = std::max(most, bucket.hits);
  Table table({{spec_.of}, {"Hit"}, {"", Table::Align::left}});
  std::optional<uint64_t> top;
  for (const Bucket& bucket : row.buckets) {
    std::vector<Bucket> empty;
    for (; top && *top + 1 < bucket.low && empty.size() <= kMostEmptyBuckets; top = empty.back().high)
      empty.push_back({.low = *top + 1, .high = *top + (spec_.step != 0 ? spec_.step : *top)});
    if (empty.size() > kMostEmptyBuckets) empty = {{.low = empty.front().low, .high = bucket.low - 1}};
    for (const Bucket& gap : empty) table.add({range_of(gap), "0"});
    table.add({range_of(bucket), std::to_string(bucket.hits), bar_of(bucket.hits, most)});
    if (!bucket.is_negative) top = bucket.high;
  }
  table.print(output_);
}

}  // namespace zond
