#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "export/exporter.h"
#include "output/diagnostics.h"
#include "run/views/view.h"

namespace zond {
namespace {

// A file gets its new content in one step, at the end. A pipe or a device is written to.
class ExportDestination {
 public:
  ExportDestination(const std::string& path, const std::string& source) {
    if (path == "-") return;
    struct stat old {};
    struct stat input {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    const bool has_input = (source == "-" ? ::fstat(STDIN_FILENO, &input) : ::stat(source.c_str(), &input)) == 0;
    if (exists && has_input && old.st_dev == input.st_dev && old.st_ino == input.st_ino)
      throw UsageError(path + " is the recording itself, which the export would replace");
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

class ExportView final : public View, private EventStage {
 public:
  ExportView(const ExportQuestion& asked, const ViewContext& context, const ExportFormat& format,
             const std::string& path)
      : EventStage(walk_),
        destination_(asked.destination, path),
        totals_(context.facts.recording->facts().totals),
        output_(destination_.fd(), format.records),
        exporter_(
            format.make({output_, *context.facts.recording, path == "-" ? "trace" : std::string(base_name(path))})),
        walk_(context.info, {.cpus = context.question.scope.cpus}, exporter_->sink()) {
    if (format.name == "perfetto" && ::isatty(destination_.fd()) == 1)
      throw UsageError("this format is binary, and would garble a terminal", "name a file with -o");
  }

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return walk_.record_count(); }

 private:
  void on_loss(const Loss& loss) override {
    lost_ += loss.count.value_or(0);
    walk_.on_loss(loss);
  }

  void on_end() override {
    walk_.on_end();
    exporter_->finish({std::max(lost_, totals_.lost), totals_.missed, totals_.unparsed});
    output_.flush();
    destination_.finish();
  }

  ExportDestination destination_;
  TraceTotals totals_;
  uint64_t lost_ = 0;
  Output output_;
  std::unique_ptr<Exporter> exporter_;
  TraceWalk walk_;
};

}  // namespace

std::unique_ptr<View> make_view(const ExportQuestion& asked, const ViewContext& context) {
  const std::string& path = context.settings.input.path;
  if (context.facts.recording->is_profile())
    throw Error(path + " holds the profiler's tables, and no events", "`zond report --csv` converts those");
  if (!context.info.counts_nanoseconds())
    tell_user("the recording's clock, " + context.info.clock + ", has ticks, which are exported as nanoseconds");
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the file's size is then an error like a full disk.
  const auto format = std::ranges::find(export_formats(), asked.format, &ExportFormat::name);
  return std::make_unique<ExportView>(asked, context, *format, path);
}

}  // namespace zond
