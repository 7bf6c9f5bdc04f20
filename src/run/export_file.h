#pragma once

#include "base/file.h"
#include "export/exporter.h"
#include "recording/replacement_file.h"
#include "run/driver.h"

namespace zond {

// A file gets its new content in one step, at the end. A pipe or a device is written to, and "-" is stdout.
class ResultFile {
 public:
  // Throws Error if it cannot be written, or is one of those recordings.
  ResultFile(const std::string& path, const std::vector<std::string>& recordings, Format format)
      : output_(open(path, recordings), format) {}

  Output& output() { return output_; }
  void finish();

 private:
  int open(const std::string& path, const std::vector<std::string>& recordings);

  Fd device_;
  std::optional<ReplacementFile> file_;
  Output output_;
};

// Where RunSettings::exported goes.
class ExportFile {
 public:
  // `recording` is null for a capture. Throws Error if it cannot be written.
  ExportFile(const RunSettings& settings, const TraceInfo& info, const Recording* recording);

  TraceSink& sink() { return exporter_->sink(); }

  // After the sink's on_end().
  void finish(const TraceTotals& totals);

 private:
  ResultFile file_;
  RecordingFacts facts_of_capture_;
  std::unique_ptr<Exporter> exporter_;
};

}  // namespace zond
