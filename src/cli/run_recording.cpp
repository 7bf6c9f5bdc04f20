#include "cli/run_recording.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "analysis/hits/hit_sites.h"
#include "analysis/hits/recorded_probes.h"
#include "analysis/task_filter.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/closing_notes.h"
#include "cli/saving.h"

namespace zond {
namespace {

struct StopReading {};

// The first to see a recording's events. It ends the reading when nobody reads the results any more.
class RecordedEvents final : public EventSink {
 public:
  RecordedEvents(Recording& recording, const TimeRange& range, View& view, Output& output, EventSink& next)
      : recording_(recording),
        tasks_(recording.info().tasks),
        facts_(recording.facts()),
        range_(range),
        view_(view),
        output_(output),
        next_(next) {
    const EventFormat* format =
        facts_.command.empty() ? recording.info().formats.find("sched", "sched_switch") : nullptr;
    if (format != nullptr)
      names_ = {{{format->find("prev_pid"), format->find("prev_comm")},
                 {format->find("next_pid"), format->find("next_comm")}}};
    const auto is_whole = [](const NameFields& fields) { return fields.first != nullptr && fields.second != nullptr; };
    if (std::all_of(names_.begin(), names_.end(), is_whole)) task_switch_ = format;
    if (facts_.started_ns && range.from_ns == 0) next_.on_time(*facts_.started_ns);
  }

  void on_event(const Event& event) override {
    if (output_.has_lost_reader()) throw StopReading();
    if (!was_seen_.empty() && !was_seen_[event.format->id]) meet(*event.format);
    if (event.format == task_switch_) learn_names(event);
    next_.on_event(event);
  }
  void on_loss(const Loss& loss) override { next_.on_loss(loss); }
  void on_task_change(const TaskChange& change) override { next_.on_task_change(change); }
  void on_task_end(Tid tid) override { next_.on_task_end(tid); }
  void on_end() override {
    if (facts_.ended_ns) next_.on_time(std::min(*facts_.ended_ns, range_.to_ns));
    next_.on_end();
  }

 private:
  using NameFields = std::pair<const Field*, const Field*>;

  void meet(const EventFormat& format) {
    was_seen_[format.id] = true;
    if (!format.may_print_symbols()) return;
    view_.catch_up();
    recording_.load_symbols();
    was_seen_.clear();
  }

  // The kernel's cache of names is small, so another tool's file lacks many that its task switches have.
  void learn_names(const Event& event) {
    for (const auto& [id, name] : names_) {
      const auto tid = static_cast<Tid>(id->integer(event.data));
      if (tid <= 0 || tasks_.find(tid, event.ts_ns) != nullptr) continue;
      view_.catch_up();
      tasks_.set(tid, {.name = std::string(name->string(event.data))});
    }
  }

  Recording& recording_;
  TaskTable& tasks_;
  const RecordingFacts& facts_;
  TimeRange range_;
  View& view_;
  Output& output_;
  EventSink& next_;
  const EventFormat* task_switch_ = nullptr;
  std::array<NameFields, 2> names_{};
  std::vector<bool> was_seen_ =
      std::vector<bool>(recording_.info().formats.id_limit());  // empty once there are symbols
};

// A file can list an event's format without having any such event.
bool has_event(const Recording& recording, std::string_view system, std::string_view name) {
  struct Search : EventSink {
    const EventFormat* wanted = nullptr;
    void on_event(const Event& event) override {
      if (event.format == wanted) throw StopReading();
    }
  } search;
  search.wanted = recording.info().formats.find(system, name);
  try {
    if (search.wanted != nullptr) recording.read(search);
    return false;
  } catch (const StopReading&) {
    return true;
  }
}

void check_recording_options(const CaptureOptions& options, const Invocation& invocation) {
  const Request& request = options.request;
  const std::pair<bool, const char*> live_only[] = {{!invocation.command.empty(), "a command"},
                                                    {options.all, "-a"},
                                                    {!request.scope.cgroup.empty(), "--cgroup"},
                                                    {!options.user.empty(), "--user"},
                                                    {options.dry_run, "--dry-run"},
                                                    {request.paused, "--paused"},
                                                    {request.max_rate != 0, "--max-rate"},
                                                    {!request.modules.empty(), "--module"},
                                                    {request.take_over, "--take-over"},
                                                    {request.unsafe_returns, "--unsafe-returns"},
                                                    {request.buffer_bytes.has_value(), "-b"},
                                                    {request.engine != Request::Engine::automatic, "--engine"}};
  for (const auto& [is_given, name] : live_only) {
    if (is_given) throw UsageError(std::string(name) + " is for a live capture, and -i reads a recording");
  }
}

void check_that_it_can_answer(const std::string& path, const Recording& recording, const Request& request) {
  const bool has_calls = request.question != Request::Question::graph || !recording.info().graph_roots.empty() ||
                         has_event(recording, "ftrace", "funcgraph_entry");
  if (!has_calls) throw Error(path + " has no call graphs", "`zond record --graph FUNCTION` saves them");
  const auto& probes = recording.info().probes;
  const auto is_switch = [](const ProbeEvent& probe) { return probe.event == "sched_switch"; };
  if (request.off_cpu && std::none_of(probes.begin(), probes.end(), is_switch) &&
      !has_event(recording, "sched", "sched_switch")) {
    throw Error(path + " has no task switches, which --off-cpu needs", "`zond record --graph --off-cpu` saves them");
  }
}

void choose_probes(Recording& recording, const Request& request, bool keeps_roots) {
  TraceInfo& info = recording.info();
  // A graph holds all that its roots called, and other questions are about all of that.
  const bool is_about_roots = request.question == Request::Question::graph || keeps_roots;
  for (ProbeEvent& probe : info.probes) {
    if (!is_about_roots && !info.graph_roots.empty() && chooses_functions(probe))
      probe = {probe.system, probe.event, "*"};
  }
  choose_recorded_probes(info, request.probes, request.filter, [&] { recording.load_symbols(); });
}

bool needs_fields(const CaptureOptions& options, const Request& request) {
  const auto has_condition = [](const Probe& probe) { return !probe.condition.empty(); };
  const Scope& scope = request.scope;
  return !request.filter.empty() || std::any_of(request.probes.begin(), request.probes.end(), has_condition) ||
         !options.save.path.empty() || request.off_cpu || scope.narrows_by_id() || !scope.names.empty() ||
         options.uses_fields ||
         (options.format.format() != Format::text && request.question != Request::Question::count);
}

}  // namespace

void tell_about_reading(const std::string& path, const Recording& recording, const ReadResult& result) {
  const RecordingFacts& facts = recording.facts();
  const std::string name = path == "-" ? "the standard input" : path;
  tell_coverage(recording.info());
  if (!facts.first_unparsed.empty()) {
    tell_user(count_of(facts.totals.unparsed, "line") + " of " + name + " could not be understood",
              "the first is " + facts.first_unparsed);
  }
  if (facts.is_spool) {
    // Its last frame is often cut, and that is no fault.
    return tell_user(name + " is unfinished: its capture is still running, was killed, or ran out of disk" +
                         (result.damage.empty() ? "" : " (" + result.damage + ")"),
                     "`zond record --finish " + shell_quote(path) + "` makes a trace.dat of it");
  }
  if (!result.damage.empty())
    throw Error(name + " is damaged: " + result.damage, "the results hold all that could be read");
}

int run_recording(const CaptureOptions& options, const Invocation& invocation, const MakeView& make_view) {
  check_recording_options(options, invocation);
  Request request = options.request;
  for (const std::string& probe : options.probes) request.probes.push_back(Probe::parse(probe));

  const std::string& path = options.input.path;
  const auto recording = open_recording(
      InputFile::open(path), {.needs_fields = needs_fields(options, request), .defers_symbols = options.is_report});
  TraceInfo& info = recording->info();
  check_that_it_can_answer(path, *recording, request);
  const TimeRange range = options.input.range(*recording, options.duration_ns);
  if (request.scope.cpus.empty()) request.scope.cpus = recording->facts().cpus;
  if (!recording->is_profile()) choose_probes(*recording, request, options.is_report || options.keeps_roots);
  if (options.is_report) recording->skip_formats(formats_without_a_probe(info));

  std::signal(SIGPIPE, SIG_IGN);
  ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, static_cast<int>(kMebibyte));  // If it is a pipe, this saves most wake-ups.
  Output output(STDOUT_FILENO, options.format.format());
  const std::unique_ptr<View> view = make_view({output, info, request, nullptr, recording.get()});
  std::optional<Saving> saving;
  if (!options.save.path.empty()) saving.emplace(options.save, request, invocation, info);
  EventSink& selected = saving ? saving->before(view->sink(), false) : view->sink();
  const Scope& scope = request.scope;
  TaskFilter task_filter(info, scope.processes, scope.threads, scope.names, selected);
  RecordedEvents sink(
      *recording, range, *view, output,
      !request.sees_every_task && (scope.narrows_by_id() || !scope.names.empty()) ? task_filter : selected);

  ReadResult result;
  try {
    result = recording->read(sink, range);
  } catch (const StopReading&) {
    return 0;
  }
  output.flush();
  if (output.has_lost_reader()) return 0;
  if (saving) saving->finish(result.totals);
  if (view->event_count() == 0 && (!request.probes.empty() || !range.is_everything()))
    tell_user("no event of the recording was selected");
  write_summary(output, view->event_count(), result.totals, recording->facts().first_unparsed.empty());
  tell_about_reading(path, *recording, result);
  return 0;
}

}  // namespace zond
