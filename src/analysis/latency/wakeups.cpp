#include <fmt/core.h>

#include <deque>
#include <unordered_map>

#include "analysis/latency/kinds.h"
#include "analysis/latency/worst_case_text.h"
#include "base/strings.h"
#include "decode/preempt_count.h"
#include "decode/worst_case.h"

namespace zond {
namespace {

// The kernel counts priorities downwards, and those below 100 are real-time.
std::string describe_priority(int priority) {
  if (priority < 0) return "deadline";
  return priority < 100 ? "real-time " + std::to_string(99 - priority) : "nice " + std::to_string(priority - 120);
}

// From a task's wake-up to the switch that lets it run. sched_waking comes from the waker; sched_wakeup follows, often
// on another CPU, when the task is on a run queue.
class WakeupLatency : public LatencyAnalysis {
 public:
  WakeupLatency(const TraceInfo& info, const LatencyScope& scope) : LatencyAnalysis(info, scope) {
    for (const WorstCaseText& worst : worst_case_texts_of(info)) {
      if (worst.tracer.empty() ? worst.started_at.empty() : worst.tracer.starts_with("wakeup")) take_header(worst);
    }
  }

  void on_task_end(Tid tid) override {
    LatencyAnalysis::on_task_end(tid);
    wakeups_.erase(tid);
  }

 private:
  static constexpr size_t kMostTurns = 4096;
  static constexpr size_t kMostTasksInStory = 8;
  enum SwitchField : uint8_t { kPrevPid, kPrevComm, kPrevPrio, kNextPid, kNextComm, kNextPrio };
  enum WorstField : uint8_t {
    kLatency,
    kName,
    kWoken,
    kPriority,
    kWaker,
    kWakerName,
    kWakerCpu,
    kWakerContext,
    kTurnCount,
    kTurnEnds,
    kTurnTasks,
    kNameStarts,
    kNameEnds
  };

  struct Wakeup {
    Event event;  // without its data
    std::string waker;
    bool is_queued = false;
  };

  // A task's time on a CPU, which began when the turn before it ended.
  struct Turn {
    uint64_t end_ns = 0;
    Tid tid = 0;
    int priority = 0;
    std::string name;
  };

  bool take(const Event& event) override {
    if (worst_.matches(event)) take_worst(event);
    if (switch_.matches(event)) {
      on_switch(event);
    } else if (waking_.matches(event)) {
      begin(event, waking_.task(event, 0), false);
    } else if (wakeup_new_.matches(event)) {
      begin(event, wakeup_new_.task(event, 0), true);
    } else if (traced_wakeup_.matches(event) && !has_headers_) {
      begin(event, traced_wakeup_.task(event, 0), true);
    } else if (traced_switch_.matches(event) && !has_headers_) {
      end(event, traced_switch_.task(event, 0), traced_switch_.text(event, 1),
          static_cast<int>(traced_switch_.number(event, 2)));
    } else if (wakeup_.matches(event)) {
      has_wakeup_events_ = true;
      const auto begun = wakeups_.find(wakeup_.task(event, 0));
      if (begun == wakeups_.end() || std::exchange(begun->second.is_queued, true))
        begin(event, wakeup_.task(event, 0), true);
    } else {
      return false;
    }
    return true;
  }

  // The wakeup tracers time their one case better than its lines show, and these may have been trimmed.
  void take_header(const WorstCaseText& worst) {
    has_headers_ = true;
    const uint64_t latency_ns = worst.story.latency_ns.value_or(0);
    if (!worst.tid || latency_ns == 0 || !is_chosen(*worst.tid, 0) || !is_chosen_cpu(worst.story.cpu.value_or(0)))
      return;
    count(worst.task_name, *worst.tid, latency_ns);
    LatencyStory* story = as_worst(worst.story);
    if (story == nullptr) return;
    story->name = worst.task_name;
    story->steps = {{"running", latency_ns, std::nullopt, worst.tid, story->name,
                     task_label(story->name, *worst.tid) + " got the CPU"}};
  }

  void count(std::string_view name, Tid tid, uint64_t latency_ns) {
    Tally& tally = tally_of(name, tid);
    tally.row.tid = tid;
    ++tally.hits;
    tally.latencies.add(latency_ns);
  }

  void begin(const Event& event, Tid woken, bool is_queued) {
    if (has_room(wakeups_.size())) wakeups_[woken] = {event, task_name(event.tid, event.ts_ns), is_queued};
  }

  void on_switch(const Event& event) {
    if (event.cpu >= turns_.size()) turns_.resize(event.cpu + 1);
    std::deque<Turn>& turns = turns_[event.cpu];
    const Tid previous = switch_.task(event, kPrevPid);
    if (turns.size() == kMostTurns) turns.pop_front();
    turns.push_back({event.ts_ns, previous, static_cast<int>(switch_.number(event, kPrevPrio)),
                     std::string(switch_.text(event, kPrevComm))});

    // A task that was woken before it had gone to sleep never waited.
    const auto early = wakeups_.find(previous);
    if (early != wakeups_.end() && (early->second.is_queued || !has_wakeup_events_)) wakeups_.erase(early);

    end(event, switch_.task(event, kNextPid), switch_.text(event, kNextComm),
        static_cast<int>(switch_.number(event, kNextPrio)));
  }

  void end(const Event& event, Tid next, std::string_view name, int priority) {
    const auto woken = wakeups_.extract(next);
    if (woken.empty() || !is_chosen(next, event.ts_ns) || !is_chosen_cpu(event.cpu)) return;
    const uint64_t from_ns = woken.mapped().event.ts_ns;
    if (!is_unbroken_since(from_ns)) return;
    count(name, next, event.ts_ns - from_ns);
    if (LatencyStory* story = as_worst(name, from_ns, event)) {
      if (event.cpu < turns_.size())
        story->steps = who_ran(turns_[event.cpu], turns_[event.cpu].size() == kMostTurns, from_ns, event.cpu);
      tell(*story, woken.mapped(), next, priority);
    }
  }

  Tally& tally_for(const Total& total) override {
    Tally& tally = tally_of(total.keys[1].text, total.keys[0].number);
    tally.row.tid = static_cast<Tid>(total.keys[0].number);
    return tally;
  }

  void take_worst(const Event& last) {
    const Wakeup wakeup{{.ts_ns = last.ts_ns - worst_.number(last, kLatency),
                         .cpu = static_cast<uint32_t>(worst_.number(last, kWakerCpu)),
                         .tid = worst_.task(last, kWaker),
                         .flags = preempt::event_flags_of(worst_.number(last, kWakerContext))},
                        std::string(worst_.text(last, kWakerName))};
    LatencyStory* story = as_worst(worst_.text(last, kName), wakeup.event.ts_ns, last);
    if (story == nullptr) return;
    const uint64_t count = worst_.number(last, kTurnCount);
    std::deque<Turn> turns;
    for (uint64_t turn = count - std::min<uint64_t>(count, worst_case::kTurns); turn < count; ++turn) {
      const auto word = [&](WorstField field) { return worst_.element(last, field, turn % worst_case::kTurns); };
      char name[17] = {};
      store(name, word(kNameStarts), needs_swap(false));
      store(name + 8, word(kNameEnds), needs_swap(false));
      turns.push_back(
          {word(kTurnEnds), static_cast<Tid>(word(kTurnTasks)), static_cast<int>(word(kTurnTasks) >> 32), name});
    }
    story->steps = who_ran(turns, count > worst_case::kTurns, wakeup.event.ts_ns, last.cpu);
    tell(*story, wakeup, worst_.task(last, kWoken), static_cast<int>(worst_.number(last, kPriority)));
  }

  // A step for each task that had the CPU, with all its turns added up.
  std::vector<StoryStep> who_ran(const std::deque<Turn>& turns, bool lacks_earlier, uint64_t from_ns,
                                 uint32_t cpu) const {
    std::map<Tid, StoryStep> by_task;
    for (size_t i = turns.size(); i-- > 0 && turns[i].end_ns > from_ns;) {
      const Turn& turn = turns[i];
      if (i == 0 && lacks_earlier) break;
      const uint64_t begin_ns = i > 0 ? std::max(turns[i - 1].end_ns, from_ns) : from_ns;
      StoryStep& step = by_task[turn.tid];
      step.what = turn.tid == 0 ? "idle" : "ran";
      step.offset_ns = begin_ns - from_ns;
      step.duration_ns = step.duration_ns.value_or(0) + turn.end_ns - begin_ns;
      step.tid = turn.tid;
      step.name = turn.name;
      step.parts.emplace_back(step.offset_ns, turn.end_ns - begin_ns);
      const std::string time = describe(*step.duration_ns);
      step.text = turn.tid == 0 ? fmt::format("CPU {} was idle, or leaving idle, for {}", cpu, time)
                                : fmt::format("{} ({}) ran in its place for {}", task_label(turn.name, turn.tid),
                                              describe_priority(turn.priority), time);
    }
    std::vector<StoryStep> steps;
    steps.reserve(by_task.size());
    for (auto& [tid, step] : by_task) steps.push_back(std::move(step));
    std::sort(steps.begin(), steps.end(), [](auto& a, auto& b) { return a.duration_ns > b.duration_ns; });
    if (steps.size() > kMostTasksInStory) {
      StoryStep rest{"others", UINT64_MAX, 0};
      for (const StoryStep& step : std::span(steps).subspan(kMostTasksInStory)) {
        rest.offset_ns = std::min(rest.offset_ns, step.offset_ns);
        *rest.duration_ns += *step.duration_ns;
        rest.parts.insert(rest.parts.end(), step.parts.begin(), step.parts.end());
      }
      rest.text = count_of(steps.size() - kMostTasksInStory, "more task") + " ran for " + describe(*rest.duration_ns);
      steps.resize(kMostTasksInStory);
      steps.push_back(rest);
    }
    for (StoryStep& step : steps) std::ranges::sort(step.parts);
    std::sort(steps.begin(), steps.end(), [](auto& a, auto& b) { return a.offset_ns < b.offset_ns; });
    return steps;
  }

  // Around the steps of those who ran.
  static void tell(LatencyStory& story, const Wakeup& wakeup, Tid woken, int priority) {
    const Event& first = wakeup.event;
    story.steps.insert(
        story.steps.begin(),
        {"woken", 0, std::nullopt, first.tid, wakeup.waker,
         fmt::format("woken by {}, on CPU {}", actor_label(wakeup.waker, first.tid, first.flags), first.cpu)});
    story.steps.push_back(
        {"running", *story.latency_ns, std::nullopt, woken, story.name,
         fmt::format("{} ({}) got CPU {}", task_label(story.name, woken), describe_priority(priority), *story.cpu)});
  }

  EventTap switch_{
      info(), "sched_switch", {"prev_pid", "prev_comm", "prev_prio", "next_pid", "next_comm", "next_prio"}};
  EventTap worst_{
      info(),
      worst_case::kEvent,
      {worst_case::kLatency, worst_case::kTaskName, worst_case::kNumber, worst_case::kPriority, worst_case::kWaker,
       worst_case::kWakerName, worst_case::kFirstCpu, worst_case::kWakerContext, worst_case::kTurnCount,
       worst_case::kTurnEnds, worst_case::kTurnTasks, worst_case::kTurnNames[0], worst_case::kTurnNames[1]}};
  EventTap waking_{info(), "sched_waking", {"pid"}};
  EventTap wakeup_{info(), "sched_wakeup", {"pid"}};
  EventTap wakeup_new_{info(), "sched_wakeup_new", {"pid"}};
  EventTap traced_wakeup_{info(), "wakeup", {"next_pid"}};
  EventTap traced_switch_{info(), "context_switch", {"next_pid", "next_comm", "next_prio"}};
  bool has_headers_ = false;
  std::unordered_map<Tid, Wakeup> wakeups_;
  std::vector<std::deque<Turn>> turns_;  // by CPU
  bool has_wakeup_events_ = false;
};

}  // namespace

const MakeLatencyAnalysis make_wakeup_latency = make_latency<WakeupLatency>;

}  // namespace zond
