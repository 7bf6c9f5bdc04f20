#include "run/recorded_source.h"

#include "analysis/hits/recorded_probes.h"
#include "base/interruption.h"
#include "decode/activity_events.h"
#include "decode/function_profile.h"
#include "output/diagnostics.h"
#include "resolve/resolve.h"
#include "run/closing_notes.h"

namespace zond {
namespace {

// The first to see a recording's events. It ends the reading when nobody reads the results any more.
class RecordedEvents final : public EventStage {
 public:
  RecordedEvents(Recording& recording, const TimeRange& range, const Source::CatchUp& catch_up, EventSink& next)
      : EventStage(next),
        recording_(recording),
        tasks_(recording.info().tasks),
        facts_(recording.facts()),
        range_(range),
        catch_up_(catch_up) {
    const EventFormat* format =
        facts_.command.empty() ? recording.info().formats.find("sched", "sched_switch") : nullptr;
    if (format != nullptr)
      names_ = {{{format->find("prev_pid"), format->find("prev_comm")},
                 {format->find("next_pid"), format->find("next_comm")}}};
    const auto is_whole = [](const NameFields& fields) { return fields.first != nullptr && fields.second != nullptr; };
    if (std::ranges::all_of(names_, is_whole)) task_switch_ = format;
    if (facts_.started_ns && range.from_ns == 0) next_.on_time(*facts_.started_ns);
  }

  void on_event(const Event& event) override {
    if (is_interrupted()) throw StopReading();
    if (!was_seen_.empty() && !was_seen_[event.format->id]) meet(*event.format);
    if (event.format == task_switch_) learn_names(event);
    next_.on_event(event);
  }
  void on_end() override {
    if (facts_.ended_ns) next_.on_time(std::min(*facts_.ended_ns, range_.to_ns));
  }

 private:
  using NameFields = std::pair<const Field*, const Field*>;

  void meet(const EventFormat& format) {
    was_seen_[format.id] = true;
    if (!format.may_print_symbols()) return;
    catch_up_();
    recording_.load_symbols();
    was_seen_.clear();
  }

  // The kernel's cache of names is small, so another tool's file lacks many that its task switches have.
  void learn_names(const Event& event) {
    for (const auto& [id, name] : names_) {
      const auto tid = static_cast<Tid>(id->integer(event.data));
      if (tid <= 0 || tasks_.find(tid, event.ts_ns) != nullptr) continue;
      catch_up_();
      tasks_.set(tid, {.name = std::string(name->string(event.data))});
    }
  }

  Recording& recording_;
  TaskTable& tasks_;
  const RecordingFacts& facts_;
  TimeRange range_;
  const Source::CatchUp& catch_up_;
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

void check_activity(const std::string& path, const TraceInfo& info, const Question& question) {
  const ActivityFormats formats(info.formats);
  const Activity wanted = question.needs().activity;
  const auto* profile = question.as<ProfileQuestion>();
  if (profile != nullptr && profile->of == ProfileOf::recorded) return;
  const bool lacks_waits = wanted.waits && !formats.has_waits();
  if (!lacks_waits && (wanted.sampler == nullptr || formats.sample != nullptr)) return;
  throw Error(path + " has no " + (lacks_waits ? "waits with their stacks" : "samples"),
              profile != nullptr ? "`zond profile --wall --save FILE` saves both samples and waits"
                                 : "`zond slow PROBE --save FILE` saves what is needed");
}

void check_that_it_can_answer(const std::string& path, const Recording& recording, const Question& question) {
  check_activity(path, recording.info(), question);
  const bool has_calls = !question.needs().callees() || !recording.info().graph_roots.empty() ||
                         has_event(recording, "ftrace", "funcgraph_entry");
  if (!has_calls) throw Error(path + " has no call graphs", "`zond record --graph FUNCTION` saves them");
  const auto& probes = recording.info().probes;
  const auto is_switch = [](const ProbeEvent& probe) { return probe.event == "sched_switch"; };
  if (question.needs().off_cpu && std::ranges::none_of(probes, is_switch) &&
      !has_event(recording, "sched", "sched_switch")) {
    throw Error(path + " has no task switches, which --off-cpu needs", "`zond record --graph --off-cpu` saves them");
  }
}

// `duration_ns` ends it that long after its start, unless it is 0.
TimeRange chosen_range(const Input& input, const Recording& recording, uint64_t duration_ns) {
  constexpr uint64_t kHalf = kMicrosecond / 2;
  const TraceInfo& info = recording.info();
  const auto& [path, from, to] = input;
  if ((input.has_range() || duration_ns != 0) && !info.has_times)
    throw Error("the recording has no times to choose a part by");
  const auto start = [&] { return recording.span().value_or(TimeRange{}).from_ns; };
  const auto resolve = [&](const Input::Time& time) {
    if (!info.counts_nanoseconds() && !time.ticks) {
      throw UsageError("the recording's clock, " + info.clock + ", does not count seconds",
                       "give --from and --to as whole numbers, as its lines show them");
    }
    return (info.counts_nanoseconds() ? time.ns : time.ticks.value_or(0)) + (time.is_relative ? start() : 0);
  };

  // A time that was copied from a line includes that line, whichever way it was rounded.
  TimeRange range;
  if (from) range.from_ns = resolve(*from) - (from->is_rounded ? std::min(kHalf, from->ns) : 0);
  if (to) range.to_ns = resolve(*to) + (to->is_rounded ? kHalf - 1 : 0);
  if (duration_ns != 0) range.to_ns = std::min(range.to_ns, (from ? range.from_ns : start()) + duration_ns);
  if (range.from_ns > range.to_ns) throw UsageError("--from is later than --to");
  return range;
}

bool needs_fields(const RunSettings& settings) {
  const Question& question = settings.question;
  const bool shows_fields =
      settings.format != Format::text && !question.needs().durations() && !question.as<DiffQuestion>();
  return question.narrows_hits() || question.decodes ||
         std::ranges::any_of(question.probes, [](auto& probe) { return !probe.values.empty(); }) || question.is_saved ||
         question.needs().off_cpu || question.needs().reads_fields || shows_fields;
}

// The tables of trace_stat/function*, saved one after the other in the order of their CPUs.
class SavedProfile final : public TotalsReader {
 public:
  SavedProfile(const std::vector<std::string>& tables, const Question& question) : probes_(question.probes) {
    const auto* count = question.as<CountQuestion>();
    if (question.narrows_hits() || (count != nullptr && count->interval_ns != 0))
      throw Error("the profiler's tables hold only sums, so they cannot be narrowed by task, condition or time");
    for (uint32_t cpu = 0; cpu < tables.size(); ++cpu) {
      if (!question.scope.cpus.empty() && !includes(question.scope.cpus, cpu)) continue;
      for (const std::string_view line : split(tables[cpu], '\n')) profile_.add_line(cpu, line);
    }
  }

  uint64_t read(const std::function<void(const Total&)>& take) override {
    for (const Total& total : std::exchange(profile_, {}).totals()) {
      const auto names_it = [&](const Probe& probe) { return FunctionPattern(probe.where).matches(total.name, ""); };
      if (probes_.empty() || std::ranges::any_of(probes_, names_it)) take(total);
    }
    return 0;
  }

 private:
  const std::vector<Probe>& probes_;
  FunctionProfile profile_;
};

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

RecordedSource::RecordedSource(const RunSettings& settings)
    : RecordedSource(open_recording(InputFile::open(settings.input.path),
                                    {needs_fields(settings), settings.question.as<ReportQuestion>() != nullptr}),
                     settings) {}

RecordedSource::RecordedSource(std::unique_ptr<Recording> recording, const RunSettings& settings)
    : recording_(std::move(recording)), question_(settings.question), path_(settings.input.path) {
  check_that_it_can_answer(path_, *recording_, question_);
  range_ = chosen_range(settings.input, *recording_, question_.limits.duration_ns);
  if (question_.scope.cpus.empty()) question_.scope.cpus = recording_->facts().cpus;
  if (recording_->is_profile()) return;

  // A graph holds all that its roots called, and other questions are about all of that.
  TraceInfo& info = recording_->info();
  for (ProbeEvent& probe : info.probes) {
    if (!question_.is_about_trees() && !info.graph_roots.empty() && chooses_functions(probe))
      probe = {probe.system, probe.event, "*"};
  }
  choose_recorded_probes(info, question_, [&] { recording_->load_symbols(); });
  info.spans = question_.spans;
  const auto is_symbol = [](const ProbeValue& value) { return value.form.name == "symbol"; };
  if (std::ranges::any_of(info.probes, [&](auto& probe) { return std::ranges::any_of(probe.values, is_symbol); }))
    recording_->load_symbols();
  if (question_.spans.only_open &&
      std::ranges::none_of(info.probes, [](auto& probe) { return static_cast<bool>(probe.span); }))
    throw UsageError("--open is for spans, and " + path_ + " has none", "a span is written as 'START until END'");
  if (question_.as<ReportQuestion>()) recording_->skip_formats(formats_without_a_probe(info));
}

std::optional<TimeRange> RecordedSource::span() const {
  const RecordingFacts& facts = recording_->facts();
  const auto whole =
      facts.started_ns && facts.ended_ns ? TimeRange{*facts.started_ns, *facts.ended_ns} : recording_->span();
  if (!whole) return std::nullopt;
  const uint64_t from_ns = std::max(whole->from_ns, range_.from_ns);
  return TimeRange{from_ns, std::max(from_ns, std::min(whole->to_ns, range_.to_ns))};
}

void RecordedSource::tell_about_reading() const { zond::tell_about_reading(path_, *recording_, result_); }

std::unique_ptr<TotalsReader> RecordedSource::totals() {
  return recording_->is_profile() ? std::make_unique<SavedProfile>(recording_->facts().profile_tables, question_)
                                  : nullptr;
}

Ending RecordedSource::read(EventSink& sink, const CatchUp& catch_up) {
  RecordedEvents events(*recording_, range_, catch_up, sink);
  try {
    result_ = recording_->read(events, range_);
    return {.totals = result_.totals};
  } catch (const StopReading&) {
    return {.totals = recording_->facts().totals, .is_given_up = true};
  }
}

void RecordedSource::conclude(Output& output, const View& view, const Ending& ending) const {
  if (view.event_count() == 0 && (!question_.probes.empty() || !range_.is_everything()))
    tell_user("no event of the recording was selected");
  write_span_totals(output, view.span_totals(), question_.spans);
  write_summary(output, view.event_count(), ending.totals, "", recording_->facts().first_unparsed.empty());
  tell_about_reading();
}

}  // namespace zond
