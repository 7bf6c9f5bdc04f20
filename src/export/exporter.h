#pragma once

#include <memory>
#include <span>
#include <string>

#include "analysis/timeline.h"
#include "output/output.h"
#include "recording/recording.h"

namespace zond {

struct ExportContext {
  Output& output;
  const Recording& recording;
  std::string title;  // the recording's name, without its folder
};

// Writes a trace in another tool's format.
class Exporter {
 public:
  virtual ~Exporter() = default;

  virtual TraceSink& sink() = 0;

  // After the sink's on_end(), it writes the rest.
  virtual void finish(const TraceTotals& /*totals*/) {}
};

struct ExportFormat {
  std::string_view name;
  std::string_view extensions;  // with spaces between them
  std::unique_ptr<Exporter> (*make)(const ExportContext&);
  Format records = Format::text;  // for the Output
};

std::span<const ExportFormat> export_formats();

std::unique_ptr<Exporter> make_perfetto_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_chrome_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_folded_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_flame_graph_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_html_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_csv_exporter(const ExportContext& context);

}  // namespace zond
