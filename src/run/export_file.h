#pragma once

#include "base/file.h"
#include "export/exporter.h"
#include "recording/replacement_file.h"
#include "run/driver.h"

namespace zond {

// Where RunSettings::exported goes. A file gets its new content in one step, at the end. A pipe or a device is written
// to.
class ExportFile {
 public:
  // `recording` is null for a capture. Throws Error if it cannot be written.
  ExportFile(const RunSettings& settings, const TraceInfo& info, const Recording* recording);

  TraceSink& sink() { return exporter_->sink(); }

  // After the sink's on_end().
  void finish(const TraceTotals& totals);

 private:
  int open(const RunSettings& settings);

  Fd device_;
  std::optional<ReplacementFile> file_;
  Output output_;
  RecordingFacts facts_of_capture_;
  std::unique_ptr<Exporter> exporter_;
};

}  // namespace zond
