#include "capture/perf/activity_pages.h"

#include "base/strings.h"

namespace zond {
namespace {

// So that an event fits in a page, whatever kernel.perf_event_max_stack is.
std::span<const uint64_t> within_a_page(std::span<const uint64_t> stack) {
  return stack.first(std::min<size_t>(stack.size(), 256));
}

// A task that was preempted has a bit above all of these.
RunState state_after_switch(uint64_t reported) {
  constexpr uint64_t kDeadOrZombie = 0x30;
  return (reported & 0xff) == 0            ? RunState::runnable
         : (reported & kDeadOrZombie) != 0 ? RunState::dead
                                           : RunState::asleep;
}

uint64_t number_in(const Event& event, std::string_view name) {
  const Field* field = event.format->find(name);
  return field != nullptr ? field->integer(event.data) : 0;
}

}  // namespace

void describe_activity(const Activity& activity, TraceInfo& info, Readout& readout) {
  ActivityFormats::add_to(info, activity);
  const ActivityFormats formats(info.formats);
  const auto add = [&](const EventFormat* format, uint32_t id) {
    readout.sampled.push_back({.format = format, .id = id, .is_before = true, .is_activity = true});
  };
  if (formats.sample != nullptr) add(formats.sample, ActivityPages::kIdOfCounters);
  if (!formats.has_waits()) return;
  const EventFormat* task_switch = info.formats.find("sched", "sched_switch");
  if (task_switch == nullptr) throw Error("this kernel has no tracepoint sched:sched_switch");
  add(formats.switch_out, task_switch->id);
  add(formats.found, formats.found->id);
}

ActivityPages::ActivityPages(const TraceInfo& info, const std::vector<uint32_t>& cpus, PageMerger& merger,
                             EventSink& sink)
    : info_(info),
      formats_(info.formats),
      merger_(merger),
      switch_(info.formats.find("sched", "sched_switch")),
      birth_(info.formats.find("sched", "sched_wakeup_new")) {
  for (const uint32_t cpu : cpus)
    lanes_.push_back({merger.add_source(cpu, info.layout, sink), PagePacker(info.layout)});
}

// An interrupt's record may be stamped later than the one that it has overtaken.
void ActivityPages::pack(size_t lane, uint64_t ts_ns) {
  Lane& into = lanes_[lane];
  into.last_ns = std::max(into.last_ns, ts_ns);
  into.packer.add(into.last_ns, record_.bytes());
}

bool ActivityPages::add_sample(size_t lane, uint64_t ts_ns, Tid task, const PerfRecord::Sample& sample) {
  const auto serves_interrupts = [&](uint64_t address) {
    const KernelSymbol* symbol = info_.symbols.find(address);
    return symbol != nullptr && (symbol->name.ends_with("_softirqs") || symbol->name.ends_with("do_softirq") ||
                                 contains(symbol->name, "handle_irq_event"));
  };
  if (formats_.sample == nullptr || (task == 0 && std::ranges::none_of(sample.kernel_stack, serves_interrupts)))
    return false;
  record_.begin(*formats_.sample, task).number(sample.period).addresses(within_a_page(sample.kernel_stack));
  pack(lane, ts_ns);
  return true;
}

void ActivityPages::add_scheduling(size_t lane, const Event& event, std::span<const uint64_t> stack) {
  if (!formats_.has_waits()) return;
  if (event.format != switch_) {
    const WokenBy by = event.format == birth_      ? WokenBy::birth
                       : event.context_level() > 0 ? WokenBy::interrupt
                                                   : WokenBy::task;
    record_.begin(*formats_.woken, static_cast<Tid>(number_in(event, "pid"))).number(static_cast<uint8_t>(by));
    record_.number(event.tid).text("").addresses(within_a_page(stack));
    return pack(lane, event.ts_ns);
  }
  if (event.tid != 0) {
    const RunState state = state_after_switch(number_in(event, "prev_state"));
    record_.begin(*formats_.switch_out, event.tid).number(static_cast<uint8_t>(state)).addresses(within_a_page(stack));
    pack(lane, event.ts_ns);
  }
  if (const auto next = static_cast<Tid>(number_in(event, "next_pid")); next != 0) {
    record_.begin(*formats_.switch_in, next);
    pack(lane, event.ts_ns);
  }
}

void ActivityPages::add_found(size_t lane, uint64_t ts_ns, Tid task, RunState state, std::span<const uint64_t> stack) {
  if (!formats_.has_waits()) return;
  record_.begin(*formats_.found, task).number(static_cast<uint8_t>(state)).addresses(within_a_page(stack));
  pack(lane, ts_ns);
}

void ActivityPages::flush(size_t lane) {
  Lane& from = lanes_[lane];
  from.packer.close_page();
  from.packer.drain([&](ByteView pages) {
    for (size_t at = 0; at < pages.size(); at += info_.layout.page_size)
      merger_.add_page(from.source, pages.substr(at, info_.layout.page_size));
  });
}

}  // namespace zond
