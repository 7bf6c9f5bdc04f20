#include "export/exporter.h"

#include "base/strings.h"

namespace zond {

std::span<const ExportFormat> export_formats() {
  static constexpr ExportFormat kFormats[] = {
      {.name = "perfetto",
       .extensions = "pftrace perfetto-trace pb",
       .make = make_perfetto_exporter,
       .is_binary = true},
      {"chrome", "json", make_chrome_exporter},
      {"folded", "folded", make_folded_exporter, true},
      {"flamegraph", "svg", make_flame_graph_exporter, true},
      {"pprof", "pb.gz pprof", make_pprof_exporter, true, true},
      {"html", "html htm", make_html_exporter, true},
      {.name = "csv", .extensions = "csv", .make = make_csv_exporter, .records = Format::csv}};
  return kFormats;
}

const ExportFormat* export_format_of_file(std::string_view path) {
  for (const ExportFormat& format : export_formats()) {
    for (const std::string_view extension : split_words(format.extensions)) {
      if (path.ends_with("." + std::string(extension))) return &format;
    }
  }
  return nullptr;
}

}  // namespace zond
