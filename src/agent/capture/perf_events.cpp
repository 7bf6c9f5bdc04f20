#include "agent/capture/perf_events.h"

#include <sys/ioctl.h>

#include <cerrno>
#include <ctime>

#include "base/error.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

// Following tasks takes a file for each task, event and CPU. Past this many, every task is sampled.
constexpr size_t kMostFollowingFiles = 2000;

constexpr const char* kPerfHint = "it needs CONFIG_PERF_EVENTS, and in a container CAP_PERFMON or --privileged";

perf_event_attr common_attributes() {
  perf_event_attr attributes{};
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

std::vector<int> tasks_to_follow(const wire::Sampling& request) {
  std::vector<int> tasks(request.threads.begin(), request.threads.end());
  for (const int32_t process : request.processes) {
    std::vector<std::string> threads;
    try_list_directory("/proc/" + std::to_string(process) + "/task", threads);
    for (const std::string& thread : threads) tasks.push_back(parse_number<int>(thread).value_or(process));
  }
  std::sort(tasks.begin(), tasks.end());
  tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
  const size_t files = tasks.size() * request.events.size() * request.cpus.size();
  return tasks.empty() || files > kMostFollowingFiles ? std::vector{-1} : tasks;
}

perf_event_attr attributes_of(const wire::SampledEvent& event, const wire::Sampling& request) {
  perf_event_attr attributes = common_attributes();
  attributes.type = event.counter ? event.counter->type : uint32_t{PERF_TYPE_TRACEPOINT};
  attributes.config = event.counter ? event.counter->config : trace_event_id("events/" + event.name);
  attributes.freq = event.counter ? 1 : 0;
  attributes.sample_period = event.counter ? event.counter->rate : 1;
  attributes.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
  attributes.exclude_callchain_user = 1;
  attributes.exclude_callchain_kernel = event.has_kernel_stack ? 0 : 1;
  if (!event.has_user_stack) return attributes;
  attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = request.registers;
  attributes.sample_stack_user = request.stack_bytes;
  return attributes;
}

Error explain_refusal(const wire::SampledEvent& event, int error) {
  if (event.counter && (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)) {
    return Error("this machine cannot sample " + event.name + ": its processor has no such counter, or hides it",
                 "virtual machines often have none; without --event, the clock is sampled");
  }
  std::string most;
  try_read_file("/proc/sys/kernel/perf_event_max_sample_rate", most);
  if (event.counter && event.counter->rate > parse_number(trim(most)).value_or(UINT32_MAX)) {
    return Error("this kernel takes at most " + std::string(trim(most)) + " samples a second",
                 "give a lower --rate; the limit is kernel.perf_event_max_sample_rate");
  }
  return SystemError("cannot sample " + event.name, error, kPerfHint);
}

}  // namespace

PerfEvents::PerfEvents(const wire::Sampling& request) {
  try {
    for (size_t i = 0; i < request.ring_count(); ++i)
      open_ring(request, static_cast<int>(request.cpus[i % request.cpus.size()]), i >= request.cpus.size());
  } catch (const Error&) {
    if (!request.events.empty()) throw;
  }
  const std::vector<int> tasks = tasks_to_follow(request);
  for (const wire::SampledEvent& event : request.events)
    sample(request, event, event.is_of_every_task ? std::vector{-1} : tasks);
}

void PerfEvents::stop() {
  if (events_.empty()) return;
  for (PerfRing& ring : rings_) ring.note_loss_if_full();
  events_.clear();
}

void PerfEvents::open_ring(const wire::Sampling& request, int cpu, bool is_second) {
  const uint32_t bytes = is_second ? request.second_ring_bytes : request.ring_bytes;
  perf_event_attr attributes = common_attributes();
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.comm = attributes.comm_exec = is_second || request.events.empty() ? 1 : 0;
  attributes.mmap = attributes.mmap2 = attributes.task = attributes.build_id = is_second ? 1 : 0;
  attributes.watermark = 1;
  attributes.wakeup_watermark = bytes / 8;
  Fd event = open_perf_event(attributes, -1, cpu);
  if (!event && errno == EINVAL) {
    attributes.build_id = 0;  // before Linux 5.12
    event = open_perf_event(attributes, -1, cpu);
  }
  if (!event) throw SystemError("cannot take samples: perf_event_open", errno, kPerfHint);
  rings_.emplace_back(std::move(event), bytes, is_second ? 0 : request.stack_bytes);
}

void PerfEvents::sample(const wire::Sampling& request, const wire::SampledEvent& event, const std::vector<int>& tasks) {
  perf_event_attr attributes = attributes_of(event, request);
  for (const int task : tasks) {
    attributes.inherit = task != -1;
    for (size_t i = 0; i < request.cpus.size(); ++i) {
      if (!event.cpus.empty() && !includes(event.cpus, request.cpus[i])) continue;
      const PerfRing& ring = rings_.at(i + (event.goes_to_second_ring ? request.cpus.size() : 0));
      Fd opened = open_perf_event(attributes, task, static_cast<int>(request.cpus[i]));
      if (!opened && errno == ESRCH) break;
      if (!opened) throw explain_refusal(event, errno);
      // It only spares the buffer, so a refusal does not matter.
      if (!event.filter.empty()) ::ioctl(opened.get(), PERF_EVENT_IOC_SET_FILTER, event.filter.c_str());
      if (::ioctl(opened.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.descriptor()) != 0) throw explain_refusal(event, errno);
      events_.push_back(std::move(opened));
    }
  }
}

}  // namespace zond::agent
