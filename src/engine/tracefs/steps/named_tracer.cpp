#include "decode/attachments.h"
#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

constexpr const char* kStackTracerSwitch = "/proc/sys/kernel/stack_tracer_enabled";

struct KnownTracer {
  std::string_view name;
  std::string_view option;
  std::string_view nearest;
  const char* claim = nullptr;  // tracers that share one cannot run at once
  bool keeps_worst_case = false;
  bool needs_top_level = false;
};

const KnownTracer& known_tracer(std::string_view name) {
  constexpr const char* kSections = "the irqsoff or preemptoff tracer";
  constexpr const char* kWakeups = "a wakeup tracer";
  constexpr std::string_view kHandlers =
      "`zond latency irq` times interrupt handlers, and `zond latency wakeup` shows the delays";
  constexpr std::string_view kWakeup = "`zond latency wakeup` shows how long tasks wait, and for whom";
  static constexpr KnownTracer kTracers[] = {
      {"irqsoff", "CONFIG_IRQSOFF_TRACER", kHandlers, kSections, true},
      {"preemptoff", "CONFIG_PREEMPT_TRACER", kWakeup, kSections, true},
      {"preemptirqsoff", "CONFIG_IRQSOFF_TRACER and CONFIG_PREEMPT_TRACER", kHandlers, kSections, true},
      {"wakeup", "CONFIG_SCHED_TRACER", kWakeup, kWakeups, true},
      {"wakeup_rt", "CONFIG_SCHED_TRACER", kWakeup, kWakeups, true},
      {"wakeup_dl", "CONFIG_SCHED_TRACER", kWakeup, kWakeups, true},
      {"hwlat", "CONFIG_HWLAT_TRACER", "`zond trace nmi:nmi_handler` shows NMIs, and `zond latency irq` interrupts",
       "the hwlat tracer"},
      {"osnoise", "CONFIG_OSNOISE_TRACER", kHandlers},
      {"timerlat", "CONFIG_TIMERLAT_TRACER", kWakeup},
      {"stack", "CONFIG_STACK_TRACER", "`zond hist FUNCTION --by stack` shows the stacks that lead to a function",
       "the stack tracer"},
      {"blk", "CONFIG_BLK_DEV_IO_TRACE", "`zond latency block` and `zond trace 'block:*'` use tracepoints", nullptr,
       false, true},
      {"branch", "CONFIG_BRANCH_TRACER", "`zond count FUNCTION+OFFSET` counts one branch", nullptr, false, true},
      {"mmiotrace", "CONFIG_MMIOTRACE", "`zond trace 'ioread*' 'iowrite*'` shows some of it", nullptr, false, true},
      {"function", "CONFIG_FUNCTION_TRACER", "`zond trace FUNCTION` uses kprobes"},
      {"function_graph", "CONFIG_FUNCTION_GRAPH_TRACER", "`zond trace FUNCTION --returns` uses kprobes"},
      {}};
  return *std::find_if(std::begin(kTracers), std::end(kTracers) - 1, [&](auto& known) { return known.name == name; });
}

void require_tracer(const Kernel& kernel, const std::string& name) {
  if (name == "stack" ? kernel.files.has("stack_max_size") : has_tracer(kernel, name)) return;
  const KnownTracer& known = known_tracer(name);
  if (known.name.empty()) {
    throw Error("this kernel has no tracer named '" + name + "'",
                "it has " + std::string(kernel.files.text("available_tracers")));
  }
  throw Error("this kernel has no " + name + " tracer: it was built without " + std::string(known.option),
              std::string(known.nearest));
}

// "the irqsoff tracer is running in instances/foo"
std::string rival_of(const Kernel& kernel, const KnownTracer& tracer) {
  if (tracer.claim == nullptr) return {};
  if (std::string other = zond_claiming(kernel, tracer.claim); !other.empty()) return other;
  for (const std::string& path : kernel.files.matching("*current_tracer")) {
    const KnownTracer& running = known_tracer(kernel.files.text(path));
    const bool is_rival = running.claim != nullptr && std::string_view(running.claim) == tracer.claim;
    // hwlat sets tracing_thresh while it runs, and these tracers heed that.
    const bool is_altered = tracer.name == "hwlat" &&
                            (running.keeps_worst_case || running.name == "function_graph" || running.name == "osnoise");
    if (is_rival || is_altered) return path + " is " + std::string(running.name);
  }
  return {};
}

void check_surroundings(const Kernel& kernel, const KnownTracer& tracer) {
  const std::string start = "cannot run the " + std::string(tracer.name) + " tracer: ";
  if (const std::string rival = rival_of(kernel, tracer); !rival.empty())
    throw Error(start + rival, "wait until that ends");
  if (const std::string_view threshold = kernel.files.text("tracing_thresh");
      tracer.keeps_worst_case && threshold != "0") {
    throw Error(start + "someone has set tracing_thresh to " + std::string(threshold) +
                    ", so it would keep the last case and not the worst",
                "`echo 0 > /sys/kernel/tracing/tracing_thresh` once they are done");
  }
  if (tracer.name.ends_with("off") && kernel.files.text("tracing_on") == "0") {
    throw Error(start + "it measures nothing while the top level's tracing_on is 0",
                "`echo 1 > /sys/kernel/tracing/tracing_on`, unless someone wants that buffer frozen");
  }
}

// The kernel times a worst case by the top level's clock, and hides the instance's events that seem to be older.
std::string worst_case_clock(const Kernel& kernel, const std::string& tracer) {
  std::string clock(top_level_clock(kernel));
  if (top_level_counts_nanoseconds(kernel)) return clock;
  throw Error("cannot run the " + tracer + " tracer: it uses the top level's clock, and " + clock +
                  " does not count nanoseconds",
              "`echo local > /sys/kernel/tracing/trace_clock`, which empties that buffer");
}

// There is one stack tracer, with one result, and it is no tracer in the sense of current_tracer.
void add_stack_tracer_steps(const Planning& planning) {
  Plan& plan = planning.plan;
  const Files& files = planning.kernel.files;
  if (!planning.question.scope.cpus.empty()) throw UsageError("the stack tracer watches every CPU, and takes no --cpu");
  if (files.text(kStackTracerSwitch) != "0" || !files.entries("stack_trace_filter").empty())
    throw Error("someone else is using the stack tracer", "its result so far is in /sys/kernel/tracing/stack_trace");
  if (files.text("stack_max_size") != "0" && !planning.question.consent.take_over)
    throw Error("the stack tracer holds someone's result, in /sys/kernel/tracing/stack_trace", "--take-over erases it");
  plan.add(write("stack_max_size", "0"), {write(kStackTracerSwitch, "0"), write("stack_max_size", "0")});
  plan.switch_on.push_back(write(kStackTracerSwitch, "1"));
  plan.switch_off.push_back(write(kStackTracerSwitch, "0"));
  plan.kept_texts.push_back({kTracerTextAttachment, "stack_trace"});
}

std::string add_top_level(const Planning& planning) {
  const Question& question = planning.question;
  const std::string other = zond_claiming(planning.kernel, kTopLevelClaim);
  const std::string reason = why_top_level_is_busy(planning.kernel);
  if (!other.empty() || (!reason.empty() && !question.consent.take_over)) {
    throw Error("the " + std::string(question.needs().tracer) +
                    " tracer runs only in the top-level buffer, which is in use: " + reason,
                other.empty() ? "--take-over uses it anyway: that erases what it holds" : "wait until it ends");
  }
  if (!question.scope.cpus.empty())
    throw UsageError("the " + std::string(question.needs().tracer) + " tracer takes no --cpu");
  borrow_top_level(planning);
  return {};
}

// The blk tracer shows only the devices that are switched on for it.
void add_block_devices(const Planning& planning) {
  const Files& files = planning.kernel.files;
  for (const std::string& size : files.matching("/sys/block/*/size")) {
    if (files.text(size) == "0") continue;
    const std::string device = size.substr(0, size.rfind('/'));
    const std::string path = device + "/trace/enable";
    if (!files.has(path))
      planning.plan.selection.note(device + " is left out: this kernel can trace only the devices that are open");
    if (files.text(path) != "0") continue;
    borrow(planning.plan, path, "1", "0");
    planning.plan.last().step.is_optional = true;
  }
}

// What zond does on a CPU would show among that CPU's latencies.
void keep_off_measured_cpus(const Planning& planning) {
  const std::vector<uint32_t>& measured = planning.question.scope.cpus;
  const std::vector<uint32_t> online = planning.kernel.online_cpus;
  if (measured.empty() || measured.size() >= online.size()) {
    if (planning.question.needs().tracer == "osnoise")
      planning.plan.selection.note(
          "every CPU is measured, so zond's own work is among the noise; with --cpu it runs on the others");
    return;
  }
  auto numbers = each_of(measured, [](uint32_t cpu) { return std::to_string(cpu); });
  planning.plan.add({Action::Op::avoid_cpus, "", join(numbers, ",")});
  planning.plan.last().step.is_optional = true;
}

}  // namespace

void survey_for_tracer(Agent& agent, Kernel& kernel, std::string_view tracer) {
  if (tracer != "blk") return;
  const Files devices = agent.read({{"/sys/block/*/trace/enable"}, {"/sys/block/*/size"}});
  for (const std::string& path : devices.matching("*")) kernel.files.set(path, devices.content(path));
}

void require_named_tracer(const Question& question, const Kernel& kernel) {
  if (!question.needs().tracer.empty()) require_tracer(kernel, std::string(question.needs().tracer));
}

void add_named_tracer_steps(const Planning& planning) {
  Plan& plan = planning.plan;
  const Question& question = planning.question;
  const KnownTracer& tracer = known_tracer(std::string(question.needs().tracer));
  check_surroundings(planning.kernel, tracer);
  if (tracer.claim != nullptr) claim(plan, tracer.claim);
  if (tracer.keeps_worst_case) plan.clock = worst_case_clock(planning.kernel, std::string(question.needs().tracer));
  add_task_instance(planning);
  if (question.needs().tracer == "stack") return add_stack_tracer_steps(planning);

  keep_off_measured_cpus(planning);
  const bool on_top_level = tracer.needs_top_level || planning.setbacks.tracer_needs_top_level;
  const std::string directory = on_top_level ? add_top_level(planning) : add_capture_instance(planning);
  if (!plan.selection.static_events.empty()) add_event_steps(planning, directory);
  if (tracer.keeps_worst_case)
    set_option(planning, directory, "function-trace", question.needs().tracer_follows_functions);
  if (question.needs().tracer == "mmiotrace")
    plan.selection.note("mmiotrace takes all CPUs but one offline while it runs");
  plan.add(write(directory + "current_tracer", std::string(question.needs().tracer)),
           {write(directory + "current_tracer", "nop")});
  plan.last().step.is_borrowed = on_top_level;
  if (!on_top_level) plan.last().purpose = PlannedStep::Purpose::named_tracer;
  if (question.needs().tracer == "blk") add_block_devices(planning);
  // What it saw during the set-up does not count.
  if (tracer.keeps_worst_case) plan.switch_on.push_back(write(directory + "tracing_max_latency", "0"));

  // These tracers print by code of their own, and a worst case is in a buffer that cannot be read raw.
  const auto* latency = question.as<LatencyQuestion>();
  if (latency != nullptr && latency->kind.source == LatencyKind::Source::tracer_events) return;
  plan.buffers.back().is_read_as_text = true;
  plan.kept_texts.push_back({kTracerTextAttachment, directory + "trace"});
}

}  // namespace zond
