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
  const TraceInfo& info;
  const RecordingFacts& facts;
  std::string title;  // the recording's name without its folder, or the command that is capturing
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
  bool holds_a_profile = false;
  bool is_binary = false;
  Format records = Format::text;  // for the Output
};

std::span<const ExportFormat> export_formats();

// By its ending, or null.
const ExportFormat* export_format_of_file(std::string_view path);

std::unique_ptr<Exporter> make_perfetto_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_chrome_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_folded_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_flame_graph_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_pprof_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_html_exporter(const ExportContext& context);
std::unique_ptr<Exporter> make_csv_exporter(const ExportContext& context);

}  // namespace zond
