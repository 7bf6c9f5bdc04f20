#pragma once

#include "analysis/activity/stretch.h"
#include "analysis/measure.h"
#include "model/verbs.h"

namespace zond {

struct ProfileKey {
  TimeState state = TimeState::cpu;
  TaskPlace place;
  Tid tid = 0;  // these two are 0 in a row that several tasks share
  Tid pid = 0;
  std::string_view comm;
  std::string_view probe;  // where its hits are the samples
  Actor waker;

  auto operator<=>(const ProfileKey&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

struct ProfileSums {
  uint64_t hits = 0;
  uint64_t amount = 0;  // in the profile's Measure
  double squares = 0;   // of each hit's amount

  void operator+=(const ProfileSums& more) {
    hits += more.hits;
    amount += more.amount;
    squares += more.squares;
  }
};

struct ProfileRow : ProfileKey, ProfileSums {
  struct Step {
    std::string_view name;
    std::string_view object;
    auto operator<=>(const Step&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
  };

  // Outermost first, from the program into the kernel. It is never empty: a remark stands for what is not a function.
  std::vector<Step> path() const;
};

struct FunctionRow {
  std::string name;
  std::string object;
  ProfileSums self;
  ProfileSums total;
};

// It points into the Profiler that made it.
struct Profile {
  ProfileOf of = ProfileOf::on_cpu;
  Measure measure;
  std::vector<ProfileRow> rows;  // the largest first
  ProfileSums all;

  // The most time of their own first. A function that calls itself counts once in its total.
  std::vector<FunctionRow> functions() const;
};

}  // namespace zond
