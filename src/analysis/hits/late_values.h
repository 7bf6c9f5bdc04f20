#pragma once

#include "analysis/hits/open_calls.h"

namespace zond {

// Gives calls in progress what their entries could not fetch, from events that come while they run: text whose page was
// not in memory, and the paths of descriptors.
class LateValues {
 public:
  explicit LateValues(const TraceInfo& info);

  bool takes(const Event& event) const {
    return event.format->id < kinds_.size() && kinds_[event.format->id] != Kind::none;
  }
  void fill_in(const Event& event, CallStack& calls) const;

  // For a call whose site appends files. The exit that it returns lasts until the next.
  Event with_files(OpenCall& call, Event exit);

 private:
  enum class Kind : uint8_t { none, path_copy, exec_arguments, file };

  static void take_path_copy(const Event& event, OpenCall& call);
  void take_exec_arguments(const Event& event, OpenCall& call) const;
  void take_file(const Event& event, OpenCall& call) const;

  const TraceInfo& info_;
  std::vector<Kind> kinds_;                // by format
  std::map<uint32_t, TypedValue> values_;  // the one that such an event has, by format
  std::string exit_bytes_;
};

}  // namespace zond
