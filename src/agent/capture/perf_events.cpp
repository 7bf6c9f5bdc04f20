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

}  // namespace

PerfEvents::PerfEvents(const wire::Sampling& request) {
  try {
    for (const uint32_t cpu : request.cpus) open_ring(request, static_cast<int>(cpu));
  } catch (const Error&) {
    if (!request.events.empty()) throw;
  }
  const std::vector<int> tasks = tasks_to_follow(request);
  for (const wire::SampledEvent& event : request.events) sample(request, event, tasks);
}

void PerfEvents::open_ring(const wire::Sampling& request, int cpu) {
  perf_event_attr attributes = common_attributes();
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.comm = attributes.comm_exec = 1;
  attributes.mmap = attributes.mmap2 = attributes.task = attributes.build_id = request.events.empty() ? 0 : 1;
  attributes.watermark = 1;
  attributes.wakeup_watermark = request.ring_bytes / 8;
  Fd event = open_perf_event(attributes, -1, cpu);
  if (!event && errno == EINVAL) {
    attributes.build_id = 0;  // before Linux 5.12
    event = open_perf_event(attributes, -1, cpu);
  }
  if (!event) throw SystemError("cannot take user stacks: perf_event_open", errno, kPerfHint);
  rings_.emplace_back(std::move(event), request.ring_bytes);
}

void PerfEvents::sample(const wire::Sampling& request, const wire::SampledEvent& event, const std::vector<int>& tasks) {
  perf_event_attr attributes = common_attributes();
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.config = trace_event_id(event.directory);
  attributes.sample_period = 1;
  attributes.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = request.registers;
  attributes.sample_stack_user = request.stack_bytes;
  for (const int task : tasks) {
    attributes.inherit = task != -1;
    for (size_t i = 0; i < rings_.size(); ++i) {
      Fd opened = open_perf_event(attributes, task, static_cast<int>(request.cpus[i]));
      if (!opened && errno == ESRCH) break;
      if (!opened || ::ioctl(opened.get(), PERF_EVENT_IOC_SET_OUTPUT, rings_[i].descriptor()) != 0)
        throw SystemError("cannot take user stacks at " + event.directory, errno, kPerfHint);
      // It only spares the buffer, so a refusal does not matter.
      if (!event.filter.empty()) ::ioctl(opened.get(), PERF_EVENT_IOC_SET_FILTER, event.filter.c_str());
      events_.push_back(std::move(opened));
    }
  }
}

}  // namespace zond::agent
