#include "analysis/task_filter.h"
#include "base/job.h"
#include "export/flame_svg.h"
#include "output/diagnostics.h"
#include "output/diff_writer.h"
#include "run/export_file.h"
#include "run/recorded_source.h"

namespace zond {
namespace {

// One of the two recordings, on its way into a Run.
class Side {
 public:
  Side(Source& source, const RunSettings& settings)
      : source_(source),
        reader_(source.info(), !settings.exported.path.empty(), run),
        walk_(source.info(), {.cpus = source.question().scope.cpus}, reader_) {
    const Recording& recording = *source.facts().recording;
    run.name = settings.input.path == "-" ? "stdin" : settings.input.path;
    run.is_of_command = recording.facts().is_of_command && !settings.input.has_range();
    if (const auto span = source.span(); span && source.info().is_time(span->to_ns))
      run.length_ns = span->to_ns - span->from_ns;
  }

  TraceWalk& walk() { return walk_; }
  const TraceWalk& walk() const { return walk_; }

  void stop(const Ending& ending) {
    run.totals = ending.totals;
    if (const auto tables = source_.totals()) tables->read([&](const Total& total) { reader_.add(total); });
  }

  Run run;

 private:
  Source& source_;
  RunReader reader_;
  TraceWalk walk_;
};

// The driver reads the second recording, and meanwhile another core the first.
class DiffView final : public View, private EventFork {
 public:
  DiffView(const DiffQuestion& asked, const ViewContext& context)
      : asked_(asked), context_(context), earlier_(context.settings), after_(context.source, context.settings) {
    first_ = &after_.walk();
    earlier_.input.path = asked.before;
    if (!context.settings.exported.path.empty())
      picture_.emplace(context.settings.exported.path, std::vector{asked.before, context.settings.input.path},
                       Format::text);
    reading_.start();
  }

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override {
    return after_.walk().record_count() + (before_ ? before_->walk().record_count() : 0);
  }

  bool on_stop(const Ending& ending) override {
    after_.stop(ending);
    return false;
  }

  void tell_closing_notes() const override {
    if (const uint64_t lost = before_->run.totals.lost + before_->run.totals.missed)
      tell_user(before_->run.name + " lacks " + count_of(lost, "event") + ", so the results are incomplete");
    source_->tell_about_reading();
  }

 private:
  void read_before() {
    source_.emplace(earlier_);
    before_.emplace(*source_, earlier_);
    const Scope& scope = earlier_.question.scope;
    TaskFilter chosen(source_->info(), scope.processes, scope.threads, scope.names, before_->walk());
    before_->stop(source_->read(scope.narrows_tasks() ? static_cast<EventSink&>(chosen) : before_->walk(), [] {}));
    before_->walk().on_end();
  }

  void on_end() override {
    after_.walk().on_end();
    reading_.wait();
    const auto comparison = compare(before_->run, after_.run, asked_.scaling);
    if (!comparison)
      throw Error("the two recordings have nothing in common",
                  describe_content(before_->run) + "\n" + describe_content(after_.run));
    write_comparison(context_.output, *comparison, asked_.top);
    if (!picture_) return;
    write_flame_svg(picture_->output(), flame_of(*comparison),
                    title_with_losses(after_.run.name, after_.run.totals) + " against " +
                        title_with_losses(before_->run.name, before_->run.totals));
    picture_->finish();
  }

  const DiffQuestion& asked_;
  const ViewContext& context_;
  RunSettings earlier_;
  std::optional<ResultFile> picture_;
  std::optional<RecordedSource> source_;
  std::optional<Side> before_;
  Side after_;
  Job reading_{[this] { read_before(); }};
};

}  // namespace

std::unique_ptr<View> make_view(const DiffQuestion& asked, const ViewContext& context) {
  return std::make_unique<DiffView>(asked, context);
}

}  // namespace zond
