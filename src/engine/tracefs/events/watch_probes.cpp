#include <fmt/format.h>

#include "decode/watch_event.h"
#include "engine/perf/perf.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "resolve/kernel/kernel.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

// Nothing if the kernel has no BTF, or that has no such member.
std::optional<int64_t> member_offset(const Kernel& kernel, std::string_view record, std::string_view name) {
  const Btf* btf = kernel.sources != nullptr ? kernel.sources->btf("") : nullptr;
  if (btf == nullptr) return std::nullopt;
  for (const Member& member : btf->find_record(record).members()) {
    if (member.name == name) return member.bit_offset / 8;
  }
  return std::nullopt;
}

// Where a kprobe sees a watchpoint's hits, and what it can fetch there.
struct HitSource {
  const char* function = kWatchHandler;
  Operand event = Operand::of_register("di");         // the struct perf_event
  Operand ip = Operand::of_register("si").load(128);  // in struct pt_regs
  Operand process;                                    // only where the hits are samples
};

// Where perf's core is notrace, the watchpoint takes samples, and the kprobe is on the function that would store them.
HitSource hit_source(const Kernel& kernel) {
  const auto is_handler = [](const TraceableFunction& function) { return function.name == kWatchHandler; };
  if (kernel.functions.empty() || std::ranges::any_of(kernel.functions, is_handler)) return {};
  const auto in_sample = [&](std::string_view name, int64_t usual) {
    return Operand::of_register("si").load(member_offset(kernel, "perf_sample_data", name).value_or(usual));
  };
  return {"perf_output_begin_forward", Operand::of_register("dx"), in_sample("ip", 64), in_sample("tid_entry", 72)};
}

// The kprobe fires for everyone's watchpoints. Ours has a tag in its attr.config. Without BTF, all places are tried
// that kernels have had for it.
std::string add_tag_fields(const Kernel& kernel, const HitSource& source, Site& site, uint64_t tag) {
  constexpr int64_t kConfigInAttributes = 8;
  std::vector<int64_t> offsets = {216, 224, 232, 240, 208, 248};
  if (const auto known = member_offset(kernel, "perf_event", "attr")) offsets = {*known};
  std::vector<std::string> tests;
  for (const int64_t attributes : offsets) {
    const int64_t offset = attributes + kConfigInAttributes;
    const std::string name = kWatchTagField + (tests.empty() ? "" : std::to_string(offset));
    site.at_entry.push_back({name, source.event.load(offset), "x64"});
    tests.push_back(fmt::format("{} == {:#x}", name, tag));
  }
  return join(tests, " || ");
}

}  // namespace

void select_watchpoint(const Selecting& selecting, const Probe& probe, Site site) {
  const auto& [question, kernel, session, choice, selection] = selecting;
  const std::string start = "cannot set '" + probe.typed + "': its hits come by a kprobe";
  if (!has_kprobes(kernel)) throw Error(start, "the kernel needs CONFIG_KPROBE_EVENTS");
  if (kernel.files.text(kFtraceEnabled) == "0" || kernel.files.text(kKprobesEnabled) == "0")
    throw Error(start + ", and kprobes or ftrace are switched off", "`zond doctor` says which");

  const HitSource source = hit_source(kernel);
  Step step =
      watch_step(probe.typed, std::get<WatchedMemory>(site.place), kernel, session, selection.watchpoints.size());
  wire::Watchpoint& watch = step.watchpoint;
  watch.is_sampled = !source.process.empty();
  site.place = KernelCode{source.function};
  site.at_entry.back().operand = source.ip;
  std::string filter = add_tag_fields(kernel, source, site, watch.tag);
  // Child processes inherit a sampled watchpoint, and have other things at its address.
  if (watch.is_sampled && watch.owner != wire::Watchpoint::Owner::cpus && question.scope.threads.empty()) {
    site.at_entry.push_back({"zond_process", source.process, "u32"});
    filter = fmt::format("({}) && zond_process == {}", filter, watch.ids.front());
  }
  if (!add_events(selecting, probe, site)) return;
  require_debug_register(probe.typed, selection.watchpoints.size());
  selection.dynamic_probes.back().required_filter = filter;
  selection.watchpoints.push_back(std::move(step));
}

}  // namespace zond
