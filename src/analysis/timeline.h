#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/trace_walk.h"
#include "decode/print/event_printer.h"

namespace zond {

// A line of a timeline. Its slices nest properly, which is why a task's calls and its markers have one each.
struct Track {
  enum class Kind : uint8_t { running, interrupts, losses, calls, probes, markers, events, counter };

  uint32_t index = 0;  // dense, for tables
  Kind kind = Kind::events;
  uint32_t cpu = 0;  // of a CPU's track, or an idle task's
  Tid tid = 0;
  Tid process = 0;
  std::string owner;  // "CPU 1", the task's last name, or the counter's

  bool is_of_cpu() const { return kind <= Kind::losses; }
  std::string_view kind_name() const;
};

// Something on a track. It is at most one of a hit and a call, and all lives only during the call.
struct TrackItem {
  const Track& track;
  std::string_view name;
  const Hit* hit = nullptr;
  const Call* call = nullptr;
  const CallDetails* values = nullptr;  // of that call, where it begins
};

struct TaskSwitch {
  struct Side {
    Tid tid = 0;
    std::string_view name;
    int32_t priority = 0;
  };

  const Event& event;
  Side from;
  Side to;
  int64_t state = 0;  // of the task that leaves
};

class TimelineSink {
 public:
  virtual ~TimelineSink() = default;

  // Before anything that is on it.
  virtual void on_track(const Track& track) = 0;

  // A track has either pairs of these two, in time order, or whole slices, in the order of their ends.
  virtual void on_begin(const TrackItem& item, uint64_t ts_ns) = 0;
  virtual void on_finish(const TrackItem& item, uint64_t ts_ns) = 0;
  virtual void on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t depth) = 0;

  virtual void on_instant(const TrackItem& item, uint64_t ts_ns) = 0;
  virtual void on_counter(const Track& track, uint64_t ts_ns, double value) = 0;
  virtual void on_run(const TrackItem& item, Tid tid, uint64_t from_ns, uint64_t to_ns) = 0;
  virtual void on_switch(const TaskSwitch& /*change*/) {}
};

// Lays a trace out on tracks: who ran, interrupts, calls, markers and counters. Any other hit is an instant.
class Timeline final : public TraceSink {
 public:
  Timeline(const TraceInfo& info, TimelineSink& sink) : info_(info), sink_(sink), printer_(info) {}

  void on_hit(const Hit& hit) override;
  void on_tree(const CallTree& tree) override;
  void on_context_switch(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_end() override;

  // The track of a task that has no events of its own yet, for a sink that shows when it ran.
  const Track& events_track(Tid tid, uint32_t cpu) { return track_of(task_of(tid, cpu), Track::Kind::events); }

 private:
  // What an event means here, and the fields that say it.
  struct Meaning {
    enum class Is : uint8_t { unknown, instant, message, task_switch, interrupt_entry, interrupt_exit };

    Is is = Is::unknown;
    std::string interrupt;  // "softirq", for both its entry and its exit
    std::vector<const Field*> fields;
  };
  struct Open {
    std::string name;
    uint64_t ts_ns = 0;
    std::string_view interrupt;
  };
  struct Owner {
    Track identity;
    const Track* tracks[7] = {};  // by kind
  };
  struct Cpu : Owner {
    std::vector<Open> interrupts;
    std::optional<Tid> running;
    Open run;
  };
  struct Task : Owner {
    std::vector<Open> markers;
    size_t markers_left_out = 0;
    std::vector<std::pair<const HitSite*, uint64_t>> probes;
    uint64_t calls_until_ns = 0;
  };

  const Meaning& meaning_of(const EventFormat& format);
  Cpu& cpu_of(uint32_t number);
  Task& task_of(Tid tid, uint32_t cpu);
  const Track& add_track(Track track);
  const Track& track_of(Owner& owner, Track::Kind kind);
  void on_switch(const Event& event, const Meaning& meaning);
  void on_interrupt(const Event& event, const Meaning& meaning);
  void on_message(const Hit& hit);
  bool on_marker(const Event& event, std::string_view text);
  void on_probe(const Hit& hit);
  void drop_interrupts(Cpu& cpu, size_t kept);
  void drop_probes(Task& task, size_t kept);
  void finish_marker(Task& task, uint64_t ts_ns);

  const TraceInfo& info_;
  TimelineSink& sink_;
  EventPrinter printer_;
  std::deque<Meaning> meanings_;  // by format ID
  std::deque<Track> tracks_;
  std::deque<Cpu> cpus_;
  std::map<int64_t, Task> tasks_;
  AddressMap<Task*> task_cache_;
  std::map<std::pair<Tid, std::string>, const Track*> counters_;
  std::vector<const Call*> open_calls_;
  uint64_t now_ns_ = 0;
  bool are_switches_hidden_ = false;  // so the last task that came need not have stayed to the end
};

}  // namespace zond
