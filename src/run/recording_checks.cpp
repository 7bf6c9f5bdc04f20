#include "run/recording_checks.h"

#include "base/strings.h"
#include "decode/activity_events.h"
#include "output/diagnostics.h"
#include "run/closing_notes.h"
#include "run/source.h"

namespace zond {
namespace {

std::string name_of_input(const std::string& path) { return path == "-" ? "the standard input" : path; }

void check_activity(const std::string& path, const TraceInfo& info, const Question& question) {
  const ActivityFormats formats(info.formats);
  const Activity wanted = question.needs().activity;
  const auto* profile = question.as<ProfileQuestion>();
  if (profile != nullptr && !profile->recorded_counter.empty() &&
      (formats.sample == nullptr || sampled_counter_name(info) != profile->recorded_counter))
    throw Error(path + " has no samples of " + profile->recorded_counter, "`zond count -i FILE` shows what it holds");
  if (profile != nullptr && profile->of == ProfileOf::recorded) return;
  const bool lacks_waits = wanted.waits && !formats.has_waits();
  if (!lacks_waits && (wanted.sampler == nullptr || formats.sample != nullptr)) return;
  throw Error(path + " has no " + (lacks_waits ? "waits with their stacks" : "samples"),
              profile != nullptr ? "`zond profile --wall --save FILE` saves both samples and waits"
                                 : "`zond slow PROBE --save FILE` saves what is needed");
}

void check_columns(const std::string& path, const TraceInfo& info, const Question& question) {
  const Needs needs = question.needs();
  const auto* count = question.as<CountQuestion>();
  if (!info.has_cpus && (!question.scope.cpus.empty() || (count != nullptr && count->per_cpu)))
    throw Error(path + " does not say which CPU its events were on");
  const char* option = needs.interval_ns != 0             ? "--interval"
                       : needs.off_cpu                    ? "--off-cpu"
                       : question.limits.duration_ns != 0 ? "-d"
                                                          : nullptr;
  if (option == nullptr || (info.is_time(0) && info.untimed_from_ns == UINT64_MAX)) return;
  throw Error(path + (info.counts_nanoseconds() ? " has lines without times" : " has ticks in place of times") +
              ", and " + option + " needs times");
}

void tell_omissions(const std::string& name, const Recording& recording) {
  const RecordingFacts& facts = recording.facts();
  const TextOmissions& omissions = facts.omissions;
  const std::string advice = "put that part in a file of its own";
  if (!facts.profile_tables.empty() && !recording.is_profile()) {
    tell_user("left out " + count_of(facts.profile_tables.size(), "table") + " of the function profiler in " + name +
                  ", which cannot be merged with its events",
              advice);
  }
  if (omissions.folded_stacks > 1)
    tell_user("left out " + count_of(omissions.folded_stacks, "folded stack") + " in " + name +
                  ", which cannot be merged with the rest",
              advice);
  if (omissions.returns > 0)
    tell_user("left out " + count_of(omissions.returns, "return") + " whose entry is not in " + name);
}

}  // namespace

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

void check_that_it_can_answer(const std::string& path, const Recording& recording, const Question& question) {
  if (recording.is_profile() && !question.as<CountQuestion>() && !question.as<ReportQuestion>() &&
      !question.as<DiffQuestion>()) {
    throw Error(path + " holds the profiler's tables, and no events",
                "`zond count -i` shows those, and `zond report --csv` converts them");
  }
  if (!recording.is_profile()) check_columns(path, recording.info(), question);
  check_activity(path, recording.info(), question);
  const bool has_calls = !question.needs().callees() || !recording.info().graph_roots.empty() ||
                         has_event(recording, "ftrace", "funcgraph_exit") ||
                         has_event(recording, "ftrace", "funcgraph_entry");
  if (!has_calls) throw Error(path + " has no call graphs", "`zond record --graph FUNCTION` saves them");
  const auto& probes = recording.info().probes;
  const auto is_switch = [](const ProbeEvent& probe) { return probe.event == "sched_switch"; };
  if (question.needs().off_cpu && std::ranges::none_of(probes, is_switch) &&
      !has_event(recording, "sched", "sched_switch")) {
    throw Error(path + " has no task switches, which --off-cpu needs", "`zond record --graph --off-cpu` saves them");
  }
}

void tell_about_reading(const std::string& path, const Recording& recording, const ReadResult& result) {
  const RecordingFacts& facts = recording.facts();
  const std::string name = name_of_input(path);
  tell_coverage(recording.info());
  if (!facts.first_unparsed.empty()) {
    tell_user(count_of(facts.totals.unparsed, "line") + " of " + name + " could not be understood",
              "the first is " + facts.first_unparsed);
  }
  tell_omissions(name, recording);
  if (facts.is_spool) {
    // Its last frame is often cut, and that is no fault.
    return tell_user({name + " is unfinished: its capture is still running, was killed, or ran out of disk" +
                          (result.damage.empty() ? "" : " (" + result.damage + ")"),
                      "`zond record --finish " + shell_quote(path) + "` makes a trace.dat of it",
                      Diagnostic::Kind::lost});
  }
  if (!result.damage.empty())
    throw Error(name + " is damaged: " + result.damage, "the results hold all that could be read");
}

void tell_of_other_samples(const std::string& path, const Recording& recording) {
  const std::set<std::string>& others = recording.facts().omissions.other_samples;
  if (others.empty()) return;
  tell_user("the profile of " + name_of_input(path) + " is of " + std::string(sampled_counter_name(recording.info())) +
                ", and leaves out " + join(others, ", "),
            "`zond profile -i FILE --event NAME` shows another");
}

void tell_why_empty(const std::string& path, const Recording& recording, const Question& question,
                    const TimeRange& range) {
  const std::string name = name_of_input(path);
  if (!recording.span()) {
    const bool has_case = !recording.info().attachments.empty();
    return tell_user(
        recording.is_profile() ? "the profiler's tables have no such rows" : name + " holds no events",
        has_case && !recording.facts().is_binary ? "`zond latency KIND -i FILE` shows its tracer's case" : "");
  }
  const auto* graph = question.as<GraphQuestion>();
  const auto has_condition = [](const Probe& probe) { return !probe.condition.empty(); };
  const std::pair<bool, const char*> choices[] = {
      {!question.probes.empty(), "the probes"},
      {!question.filter.empty() || std::ranges::any_of(question.probes, has_condition), "the condition"},
      {question.scope.narrows_tasks(), "the choice of tasks"},
      {!question.scope.cpus.empty(), "--cpu"},
      {!range.is_everything(), "the time range"},
      {graph != nullptr && graph->over_ns != 0, "--over"},
      {graph != nullptr && !graph->reach.excluded.empty(), "--exclude"}};
  std::vector<std::string_view> given;
  for (const auto& [is_given, what] : choices) {
    if (is_given) given.emplace_back(what);
  }
  tell_user(given.empty() ? name + " holds no whole event or call of the kind that this verb shows"
                          : "no event of the recording was selected by " + join(given, " and "),
            "`zond report --info` lists what it holds");
}

}  // namespace zond
