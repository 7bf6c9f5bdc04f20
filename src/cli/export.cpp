#include "base/near_matches.h"
#include "cli/capture_options.h"
#include "export/exporter.h"

namespace zond {
namespace {

std::string export_format_names() { return join(each_of(export_formats(), &ExportFormat::name), ", "); }

std::string_view export_format_value(const std::string& text) {
  NearMatches near(text);
  for (const ExportFormat& format : export_formats()) {
    if (format.name == text) return format.name;
    near.consider(format.name);
  }
  throw UsageError("expected one of " + export_format_names() + ", not '" + text + "'", near.question());
}

std::string_view export_format_of_file(const std::string& path) {
  const std::string_view extension = contains(path, ".") ? std::string_view(path).substr(path.rfind('.') + 1) : "";
  for (const ExportFormat& format : export_formats()) {
    if (includes(split_words(format.extensions), extension)) return format.name;
  }
  throw UsageError("expected --format, with one of " + export_format_names());
}

class ExportVerb final : public RecordingVerb {
 public:
  Description describe() const override {
    return {"export", "Convert a recording for another viewer", R"(
zond export trace.dat --format perfetto -o trace.pftrace
zond export trace.dat -o report.html
zond export graph.dat --format flamegraph -o read.svg --event vfs_read --comm cat
zond export trace.dat --format csv --from +1s --to +2s | gzip >second.csv.gz)"};
  }

  void declare(Options& options) override {
    options.positionals("FILE", files_, "The recording: a trace.dat or ftrace text; - for stdin");
    options.value("-f,--format", "FORMAT", export_.format, export_format_value,
                  export_format_names() + "; by default, as OUT's extension says");
    options.value("-o,--output", "OUT", export_.destination, text_value, "Where to write; stdout by default");
    declare_selection(options, "What to export", "Only these events, or the calls of these functions");
  }

  Command command(const Invocation& invocation) override {
    if (files_.size() != 1 || files_.front().empty())
      throw UsageError("expected one recording", "as in `zond export trace.dat -o trace.pftrace`");
    if (export_.destination.empty()) throw UsageError("-o: expected a file, or - for stdout");
    if (export_.format.empty()) export_.format = export_format_of_file(export_.destination);
    capture_.input.path = files_.front();
    return capture_.settings(export_, invocation);
  }

 private:
  ExportQuestion export_;
};

}  // namespace

std::unique_ptr<Verb> make_export_verb() { return std::make_unique<ExportVerb>(); }

}  // namespace zond
