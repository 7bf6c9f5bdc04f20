#pragma once

#include "analysis/activity/stretch.h"

namespace zond {

struct CauseKey {
  TimeState state = TimeState::cpu;
  TaskPlace place;
  std::string_view handler;  // of an interrupt

  auto operator<=>(const CauseKey&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

struct Involved;

// Some time of one or more tasks, split by what it went to.
class Breakdown {
 public:
  struct Share {
    double ns = 0;
    std::vector<Involved> others;  // who ended these sleeps, or ran during these waits for a CPU

    // Those of one name are taken for one. Null when there are too many.
    Involved* involve(const Actor& actor, double ns);
  };

  Share& add_wait(const CauseKey& key, double ns);
  void add_running(double ns) { running_ns_ += ns; }
  void add_samples(const TaskPlace& place, double samples) { samples_[place] += samples; }
  void add(const Breakdown& more);

  // The time on a CPU is exact in sum, and is shared out as the samples are.
  std::map<CauseKey, Share> shares() const;

 private:
  std::map<CauseKey, Share> waits_;
  std::map<TaskPlace, double> samples_;
  double running_ns_ = 0;
};

struct Involved {
  Actor actor;  // as it was in the longest single wait
  double longest_ns = 0;
  double ns = 0;
  Breakdown meanwhile;

  void note_wait(const Actor& by, double wait_ns) {
    if (wait_ns <= longest_ns) return;
    longest_ns = wait_ns;
    actor = by;
  }
};

}  // namespace zond
