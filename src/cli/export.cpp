#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "cli/run_recording.h"
#include "cli/verbs.h"
#include "export/exporter.h"
#include "recording/replacement_file.h"

namespace zond {
namespace {

struct NobodyReadsTheExport {};

std::string export_format_names() {
  std::vector<std::string_view> names;
  for (const ExportFormat& format : export_formats()) names.push_back(format.name);
  return join(names, ", ");
}

const ExportFormat& export_format_value(const std::string& text) {
  NearMatches near(text);
  for (const ExportFormat& format : export_formats()) {
    if (format.name == text) return format;
    near.consider(format.name);
  }
  throw UsageError("expected one of " + export_format_names() + ", not '" + text + "'", near.question());
}

const ExportFormat& export_format_of_file(const std::string& path) {
  const std::string_view extension = contains(path, ".") ? std::string_view(path).substr(path.rfind('.') + 1) : "";
  for (const ExportFormat& format : export_formats()) {
    if (includes(split_words(format.extensions), extension)) return format;
  }
  throw UsageError("expected --format, with one of " + export_format_names());
}

// A file gets its new content in one step, at the end. A pipe or a device is written to.
class ExportDestination {
 public:
  ExportDestination(const std::string& path, const std::string& source) {
    if (path == "-") return;
    struct stat old {};
    struct stat input {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    const bool has_input = (source == "-" ? ::fstat(STDIN_FILENO, &input) : ::stat(source.c_str(), &input)) == 0;
    if (exists && has_input && old.st_dev == input.st_dev && old.st_ino == input.st_ino) {
      throw UsageError(path + " is the recording itself, which the export would replace");
    }
    if (exists && !S_ISREG(old.st_mode)) {
      device_ = open_file(path, O_WRONLY);
    } else {
      file_.emplace(path);
    }
  }

  int fd() const { return file_ ? file_->fd() : device_ ? device_.get() : STDOUT_FILENO; }

  void finish() {
    if (file_) file_->put_in_place();
  }

 private:
  Fd device_;
  std::optional<ReplacementFile> file_;
};

class ExportView final : public View, private EventSink {
 public:
  ExportView(const ViewContext& context, const ExportFormat& format, ExportDestination& destination, std::string title)
      : destination_(destination),
        totals_(context.recording->facts().totals),
        output_(destination.fd(), format.records),
        exporter_(format.make({output_, *context.recording, std::move(title)})),
        walk_(context.info, {.cpus = context.request.scope.cpus}, exporter_->sink()) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return walk_.record_count(); }
  std::set<std::string> what_was_hit() const override { return {}; }

 private:
  void on_event(const Event& event) override {
    if (output_.has_lost_reader()) throw NobodyReadsTheExport();
    walk_.on_event(event);
  }
  void on_loss(const Loss& loss) override {
    lost_ += loss.count.value_or(0);
    walk_.on_loss(loss);
  }
  void on_task_change(const TaskChange& change) override { walk_.on_task_change(change); }
  void on_task_end(Tid tid) override { walk_.on_task_end(tid); }
  void on_time(uint64_t ts_ns) override { walk_.on_time(ts_ns); }
  void on_end() override {
    walk_.on_end();
    exporter_->finish({std::max(lost_, totals_.lost), totals_.missed, totals_.unparsed});
    output_.flush();
    destination_.finish();
  }

  ExportDestination& destination_;
  TraceTotals totals_;
  uint64_t lost_ = 0;
  Output output_;
  std::unique_ptr<Exporter> exporter_;
  TraceWalk walk_;
};

class ExportVerb : public Verb {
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
    options.value(
        "-f,--format", "FORMAT", [&](auto& text) { format_ = &export_format_value(text); },
        export_format_names() + "; by default, as OUT's extension says");
    options.value(
        "-o,--output", "OUT", [&](auto& text) { destination_ = text; }, "Where to write; stdout by default");
    options.group("What to export");
    options.value(
        "-e,--event", "GLOB", [&](auto& text) { options_.probes.push_back(text); },
        "Only these events, or the calls of these functions");
    options_.declare_narrowing(options);
    options_.input.declare_range(options);
  }

  int run(const Invocation& invocation) override {
    if (files_.size() != 1)
      throw UsageError("expected one recording", "as in `zond export trace.dat -o trace.pftrace`");
    if (destination_.empty()) throw UsageError("-o: expected a file, or - for stdout");
    const std::string& path = options_.input.path = files_.front();
    const ExportFormat& format = format_ != nullptr ? *format_ : export_format_of_file(destination_);
    ExportDestination destination(destination_, path);
    if (format.name == "perfetto" && ::isatty(destination.fd()) == 1) {
      throw UsageError("this format is binary, and would garble a terminal", "name a file with -o");
    }

    std::signal(SIGXFSZ, SIG_IGN);  // A limit on the file's size is then an error like a full disk.
    options_.keeps_roots = options_.uses_fields = true;
    try {
      return run_recording(options_, invocation, [&](const ViewContext& context) {
        if (context.recording->is_profile()) {
          throw Error(path + " holds the profiler's tables, and no events", "`zond report --csv` converts those");
        }
        if (!context.info.counts_nanoseconds()) {
          tell_user("the recording's clock, " + context.info.clock + ", has ticks, which are exported as nanoseconds");
        }
        const std::string title = path == "-" ? "trace" : path.substr(path.rfind('/') + 1);
        return std::make_unique<ExportView>(context, format, destination, title);
      });
    } catch (const NobodyReadsTheExport&) {
      return 0;
    }
  }

 private:
  std::vector<std::string> files_;
  const ExportFormat* format_ = nullptr;
  std::string destination_ = "-";
  CaptureOptions options_;
};

}  // namespace

std::unique_ptr<Verb> make_export_verb() { return std::make_unique<ExportVerb>(); }

}  // namespace zond
