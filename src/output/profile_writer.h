#pragma once

#include "analysis/activity/profile.h"
#include "output/record_writer.h"

namespace zond {

class ProfileWriter {
 public:
  ProfileWriter(Output& output, const TraceInfo& info, const ProfileQuestion& asked);

  // `ts_ns` is the end of an interval. `lines` is the room on a terminal that is redrawn.
  void write(const Profile& profile, std::optional<uint64_t> ts_ns, size_t lines = SIZE_MAX);

 private:
  void write_stack_records(const Profile& profile, std::optional<uint64_t> ts_ns);
  void write_function_records(const Profile& profile, std::optional<uint64_t> ts_ns);

  Output& output_;
  const TraceInfo& info_;
  const ProfileQuestion& asked_;
  std::optional<RecordWriter> stacks_;  // CSV has room for only one of these
  std::optional<RecordWriter> functions_;
};

// "990 samples, 10.0 s on a CPU".
std::string describe_profile(const Profile& profile);

// On stderr, if there are any.
void tell_of_stacks_cut_short(const Profile& profile);

// Each shows that many rows, or its usual number, and returns how many it has left out.
size_t write_function_table(Output& output, const Profile& profile, std::optional<size_t> top);
size_t write_profile_tree(Output& output, const TraceInfo& info, const Profile& profile, std::optional<size_t> top);
size_t write_wait_list(Output& output, const Profile& profile, std::optional<size_t> top);

}  // namespace zond
