#include "output/host_column.h"

#include "base/units.h"
#include "output/record_writer.h"

namespace zond {

void HostColumn::put_record(const std::string& host, Stream& stream, std::string_view record) {
  constexpr std::string_view kOpening = R"({"type":")";
  const bool is_first = !std::exchange(stream.has_begun, true);
  const bool is_json = output_.format() == Format::json && record.starts_with(kOpening);
  TextBuffer& out = is_json && record.substr(kOpening.size()).starts_with("summary\"") ? summaries_ : output_.text();
  if (is_json) {
    const size_t after_type = record.find('"', kOpening.size()) + 1;
    out.put(record.substr(0, after_type));
    out.put(R"(,"host":)");
    host.empty() ? out.put("null") : void(JsonWriter(out).value(host));
    record.remove_prefix(after_type);
  } else if (output_.format() == Format::csv && is_first) {
    if (std::exchange(csv_header_, record) == record) return;
    out.put("host,");
  } else if (output_.format() == Format::csv) {
    put_csv_text(out, host);
    out.put(',');
  } else if (!record.empty()) {
    const size_t start = out.size();
    out.put_printable(host);
    out.pad_right(start, width_);
    out.put("  ");
  }
  out.put(record);
  out.put('\n');
}

void HostColumn::add(const std::string& host, std::string_view bytes) {
  Stream& stream = streams_[host];
  stream.pending += bytes;
  const char* marks = output_.format() == Format::csv ? "\n\"" : "\n";
  size_t start = 0;
  for (size_t at = stream.scanned; (at = stream.pending.find_first_of(marks, at)) != std::string::npos; ++at) {
    if (stream.pending[at] == '"') stream.is_in_quotes = !stream.is_in_quotes;
    if (stream.pending[at] == '"' || stream.is_in_quotes) continue;
    put_record(host, stream, std::string_view(stream.pending).substr(start, at - start));
    start = at + 1;
  }
  stream.pending.erase(0, start);
  stream.scanned = stream.pending.size();
  if (stream.pending.size() > 16 * kMebibyte) end(host);  // A command's output need have no lines.
}

void HostColumn::end(const std::string& host) {
  Stream& stream = streams_[host];
  if (!stream.pending.empty()) put_record(host, stream, stream.pending);
  stream = {.has_begun = true};
}

void HostColumn::write_summaries() { output_.write(summaries_.view()); }

}  // namespace zond
