#include "decode/activity_events.h"

#include "decode/own_events.h"

namespace zond {
namespace {

constexpr std::string_view kSampleEvent = "sample";

}  // namespace

ActivityFormats::ActivityFormats(const FormatTable& formats)
    : sample(find_own_format(formats, kSampleEvent, 2)),
      switch_out(find_own_format(formats, "switch_out", 2)),
      switch_in(find_own_format(formats, "switch_in", 0)),
      woken(find_own_format(formats, "woken", 4)),
      found(find_own_format(formats, "found", 2)) {}

void ActivityFormats::add_to(TraceInfo& info, const Activity& activity) {
  constexpr OwnField kStack{"__data_loc u64[] zond_stack"};
  constexpr std::string_view kState =
      R"("%s", __print_symbolic(REC->state, {0, "runnable"}, {1, "asleep"}, {2, "dead"}))";
  const auto list = [&](const EventFormat& format, std::string_view name = {}) {
    info.probes.push_back({.system = kOwnSystem,
                           .event = format.name,
                           .name = name.empty() ? format.name : std::string(name),
                           .role = activity.is_of_every_task ? ProbeEvent::Role::context : ProbeEvent::Role::hit});
  };
  if (activity.sampler != nullptr) {
    list(add_own_format(info, kSampleEvent, {{"u64 period", 8}, kStack}, R"("period=%llu", REC->period)"),
         activity.sampler->counter.name);
  }
  if (!activity.waits) return;
  list(add_own_format(info, "switch_out", {{"u32 state"}, kStack}, kState));
  list(add_own_format(info, "switch_in", {}, R"("running")"));
  list(add_own_format(
      info, "woken",
      {{"u32 by"}, {"u32 waker"}, {"__data_loc char[] waker_comm"}, {"__data_loc u64[] zond_waker_stack"}},
      R"("%s %s-%u", __print_symbolic(REC->by, {0, "by"}, {1, "by an interrupt on"}, {2, "at its birth by"}), )"
      "__get_str(waker_comm), REC->waker"));
  list(add_own_format(info, "found", {{"u32 state"}, kStack}, kState));
}

std::string_view sampled_counter_name(const TraceInfo& info) {
  for (const ProbeEvent& probe : info.probes) {
    if (probe.system == kOwnSystem && probe.event == kSampleEvent) return probe.name;
  }
  return Sampler().counter.name;
}

HeldStack stack_in_field(const Field& field, ByteView record, StackTable& table) {
  constexpr size_t kMostFrames = 512;
  const ByteView content = field.bytes(record);
  uint64_t addresses[kMostFrames];
  const size_t count = std::min(field.element_count(content), kMostFrames);
  for (size_t i = 0; i < count; ++i) addresses[i] = field.element(content, i);
  return count == 0 ? nullptr : table.intern(std::span<const uint64_t>(addresses, count));
}

}  // namespace zond
