#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/timeline.h"
#include "ui/index/pass.h"
#include "ui/index/spilled_list.h"
#include "ui/parameters.h"

namespace zond {

// A timeline laid out for zooming. Within a lane nothing overlaps and all is in time order, so what is under a pixel
// is found by bisection, whatever the zoom.
class Lanes final : private TimelineSink {
 public:
  struct [[gnu::packed]] Instant {
    uint64_t from_ns;
    uint32_t name;

    uint64_t end_ns() const { return from_ns; }
  };
  struct [[gnu::packed]] Slice {
    uint64_t from_ns;
    uint64_t to_ns;
    uint32_t name;

    uint64_t end_ns() const { return to_ns; }
  };
  struct Sample {
    uint64_t ts_ns;
    double value;
  };

  using Levels = std::vector<SpilledList<Slice>>;

  // What one CPU, task or counter has.
  struct Group {
    enum class Is : uint8_t { cpu, counter, task };

    Is is = Is::task;
    int64_t id = 0;  // the CPU's number, the task's key or the counter's track
    std::string name;
    uint64_t item_count = 0;
    std::map<Track::Kind, Levels> slices;  // by depth
    SpilledList<Instant> instants;
    SpilledList<Sample> samples;
    double least = 0;
    double most = 0;
  };

  explicit Lanes(const std::shared_ptr<Pass>& pass);

  // CPUs, counters, and then the busiest tasks first.
  const std::vector<const Group*>& groups() const { return arranged_; }
  std::string_view name(uint32_t index) const { return names_[index]; }
  const SpillFile& file() const { return file_; }

  // What the page calls a group.
  static std::string key_of(Group::Is is, int64_t id) { return "cnt"[static_cast<int>(is)] + std::to_string(id); }

 private:
  void on_track(const Track& track) override;
  void on_begin(const TrackItem& item, uint64_t ts_ns) override;
  void on_finish(const TrackItem& item, uint64_t ts_ns) override;
  void on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t depth) override;
  void on_instant(const TrackItem& item, uint64_t ts_ns) override;
  void on_counter(const Track& track, uint64_t ts_ns, double value) override;
  void on_run(const TrackItem& item, Tid tid, uint64_t from_ns, uint64_t to_ns) override;
  void on_switch(const TaskSwitch& change) override;

  struct TrackLanes {
    Group* group = nullptr;
    Levels* slices = nullptr;
    size_t depth = 0;  // begun and not finished
  };

  Group& group_of(Group::Is is, int64_t id);
  uint32_t intern(std::string_view name);
  uint32_t name_of(const TrackItem& item);
  void arrange(const TaskTable& tasks);
  void place(Group& group, Levels& lanes, size_t depth, const Slice& slice);

  SpillFile file_{Compression::none};          // A zoom reads thousands of its blocks.
  std::map<Tid, std::string> switched_names_;  // for another tool's file, which lacks many
  std::map<std::pair<Group::Is, int64_t>, Group> groups_;
  std::vector<Group*> cpus_;
  std::vector<const Group*> arranged_;
  std::vector<TrackLanes> tracks_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, uint32_t> name_indexes_;
  AddressMap<uint32_t> lasting_names_;  // by the address of a site or a function
};

// What is on the screen of them. Times count from `span`'s start.
std::string timeline_json(const Lanes& lanes, const TimeRange& span, const Parameters& query);

}  // namespace zond
