#include "export/exporter.h"

namespace zond {

std::span<const ExportFormat> export_formats() {
  static constexpr ExportFormat kFormats[] = {{"perfetto", "pftrace perfetto-trace pb", make_perfetto_exporter},
                                              {"chrome", "json", make_chrome_exporter},
                                              {"folded", "folded", make_folded_exporter},
                                              {"flamegraph", "svg", make_flame_graph_exporter},
                                              {"html", "html htm", make_html_exporter},
                                              {"csv", "csv", make_csv_exporter, Format::csv}};
  return kFormats;
}

}  // namespace zond
