#include "run/recorded_source.h"

#include "analysis/hits/recorded_probes.h"
#include "base/interruption.h"
#include "decode/function_profile.h"
#include "output/diagnostics.h"
#include "recording/lone_exits.h"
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
    event.format == lone_exit_&& lacks_entries() ? lone_exits_.take(event) : next_.on_event(event);
  }
  void on_events(std::span<const Event> events) override {
    if (is_interrupted()) throw StopReading();
    for (auto rest = events.begin(); rest != events.end();) {
      const auto special =
          std::find_if(rest, events.end(), [&](const Event& event) { return needs_a_look(*event.format); });
      next_.on_events({rest, special});
      rest = special;
      if (rest != events.end()) on_event(*rest++);
    }
  }
  void on_end() override {
    lone_exits_.flush();
    if (facts_.ended_ns) next_.on_time(std::min(*facts_.ended_ns, range_.to_ns));
  }

 private:
  using NameFields = std::pair<const Field*, const Field*>;

  bool needs_a_look(const EventFormat& format) const {
    return &format == task_switch_ || &format == lone_exit_ || (!was_seen_.empty() && !was_seen_[format.id]);
  }

  void meet(const EventFormat& format) {
    was_seen_[format.id] = true;
    if (!format.may_print_symbols()) return;
    catch_up_();
    recording_.load_symbols();
    was_seen_.clear();
  }

  // A text has made up its entries already.
  bool lacks_entries() {
    if (!std::exchange(has_searched_, true) && has_event(recording_, "ftrace", "funcgraph_entry")) lone_exit_ = nullptr;
    return lone_exit_ != nullptr;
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
  const EventFormat* lone_exit_ =
      facts_.is_binary && facts_.command.empty() ? recording_.info().formats.find("ftrace", "funcgraph_exit") : nullptr;
  bool has_searched_ = false;
  LoneExits lone_exits_{recording_.info(), next_};
  std::vector<bool> was_seen_ =
      std::vector<bool>(recording_.info().formats.id_limit());  // empty once there are symbols
};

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
  if (input.has_range())
    range.to_ns = std::min(range.to_ns, info.untimed_from_ns - (info.untimed_from_ns != UINT64_MAX ? 1 : 0));
  if (from && to && range.from_ns > range.to_ns) throw UsageError("--from is later than --to");
  return range;
}

// Those that the probes name outright. Empty if any may mean more.
std::vector<std::string> named_events(const Question& question) {
  std::vector<std::string> names;
  for (const Probe& probe : question.probes) {
    names.push_back(probe.where.substr(probe.where.find(':') + 1));
    if (!is_identifier(names.back()) || probe.until || probe.raw || probe.where.starts_with("syscall")) return {};
  }
  // They bring a task's events into its scope, and name it.
  if (!names.empty()) names.insert(names.end(), {"sched_switch", "sched_waking", "sched_wakeup", "sched_wakeup_new"});
  return names;
}

WantedFields wanted_fields(const RunSettings& settings) {
  const Question& question = settings.question;
  if (question.is_saved || question.as<ExportQuestion>()) return {};
  const bool shows_fields =
      settings.format != Format::text && !question.needs().durations() && !question.as<DiffQuestion>();
  WantedFields wanted{.are_all = shows_fields || question.decodes || question.needs().reads_fields,
                      .events = named_events(question)};
  const auto add = [&](const std::string& condition) {
    if (!condition.empty()) std::ranges::copy(fields_in(condition), std::back_inserter(wanted.names));
  };
  add(question.filter);
  for (const Probe& probe : question.probes) {
    add(probe.condition);
    wanted.are_all |= !probe.values.empty() || probe.until;
  }
  if (question.scope.narrows_tasks() || question.needs().off_cpu)
    wanted.names.insert(wanted.names.end(), {"pid", "next_pid"});
  return wanted;
}

OpenOptions open_options(const RunSettings& settings) {
  const auto* profile = settings.question.as<ProfileQuestion>();
  return {wanted_fields(settings), profile != nullptr ? profile->recorded_counter : "",
          settings.question.as<ReportQuestion>() != nullptr};
}

// The tables of trace_stat/function*.
class SavedProfile final : public TotalsReader {
 public:
  SavedProfile(const std::vector<ProfileTable>& tables, const Question& question) : probes_(question.probes) {
    const auto* count = question.as<CountQuestion>();
    if (question.narrows_hits() || (count != nullptr && count->interval_ns != 0))
      throw Error("the profiler's tables hold only sums, so they cannot be narrowed by task, condition or time");
    for (const auto& [cpu, rows] : tables) {
      if (!question.scope.cpus.empty() && !includes(question.scope.cpus, cpu)) continue;
      for (const std::string_view line : split(rows, '\n')) profile_.add_line(cpu, line);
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

RecordedSource::RecordedSource(const RunSettings& settings)
    : RecordedSource(open_recording(InputFile::open(settings.input.path), open_options(settings)), settings) {}

RecordedSource::RecordedSource(std::unique_ptr<Recording> recording, const RunSettings& settings)
    : recording_(std::move(recording)), question_(settings.question), path_(settings.input.path) {
  check_that_it_can_answer(path_, *recording_, question_);
  range_ = chosen_range(settings.input, *recording_, question_.limits.duration_ns);
  if (question_.scope.cpus.empty()) question_.scope.cpus = recording_->facts().cpus;
  if (recording_->is_profile()) return;
  makes_a_profile_ = question_.probes.empty() && (question_.as<ProfileQuestion>() || question_.as<ExportQuestion>() ||
                                                  question_.as<DiffQuestion>());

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

void RecordedSource::tell_about_reading() const {
  if (makes_a_profile_) tell_of_other_samples(path_, *recording_);
  zond::tell_about_reading(path_, *recording_, result_);
}

std::unique_ptr<TotalsReader> RecordedSource::totals() {
  return recording_->is_profile() ? std::make_unique<SavedProfile>(recording_->facts().profile_tables, question_)
                                  : nullptr;
}

Ending RecordedSource::read(EventSink& sink, const CatchUp& catch_up) {
  RecordedEvents events(*recording_, range_, catch_up, sink);
  try {
    result_ = recording_->read(events, range_);
    const RecordingFacts& facts = recording_->facts();
    // A spool's last frame is often cut, and that is no damage.
    const bool is_damaged = !result_.damage.empty() && !(facts.is_spool && !facts.ended_ns);
    result_.totals.flaw = is_damaged ? "the file is damaged: " + result_.damage : facts.totals.flaw;
    return {.totals = result_.totals};
  } catch (const StopReading&) {
    return {.totals = recording_->facts().totals, .is_given_up = true};
  }
}

void RecordedSource::conclude(Output& output, const View& view, const Ending& ending) const {
  if (view.is_empty_unexplained()) tell_why_empty(path_, *recording_, question_, range_);
  const auto is_paired = [](const ProbeEvent& probe) { return probe.span || probe.role == ProbeEvent::Role::entry; };
  if (!info().counts_nanoseconds() &&
      (question_.as<LatencyQuestion>() || std::ranges::any_of(info().probes, is_paired)))
    tell_user("the recording's clock counts ticks of an unknown length, so the time between two events is not known");
  write_span_totals(output, view.span_totals(), question_.spans);
  write_summary(output, view.event_count(), ending.totals, "", recording_->facts().first_unparsed.empty());
  tell_about_reading();
}

}  // namespace zond
