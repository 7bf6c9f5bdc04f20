#include <fmt/core.h>
#include <fmt/format.h>

#include "base/interruption.h"
#include "engine/survey.h"
#include "engine/tools.h"
#include "engine/tracefs/events/dynamic_probes.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/step_failure.h"
#include "engine/tracefs/steps/steps.h"
#include "wire/timed_loop.h"

namespace zond {
namespace {

using Loop = wire::TimeLoop::Loop;

// The fastest batch counts, which leaves out interrupts and whatever else the machine is doing.
constexpr uint32_t kCallsInABatch = 500;
constexpr uint32_t kBatches = 20;

// setitimer is cheap, changes nothing here, and passes both of these, which hardly anyone else is tracing.
constexpr const char* kTimedFunction = "do_setitimer";
constexpr const char* kTimedTracepoint = "itimer_state";

class CostMeter {
 public:
  explicit CostMeter(Agent& agent) : agent_(agent), session_{.name = agent.welcome().session} {
    attach_sources(nullptr, agent, kernel_, {}, {});
    survey_symbols(agent, kernel_);
    survey_state(agent, kernel_, true);
    question_ = {.scope = {.threads = traced_ids_of(agent, {agent.welcome().pid}, false)},
                 .limits = {.buffer_bytes = kMebibyte}};
  }

  uint64_t tracepoint() {
    Plan plan;
    plan.selection.static_events.push_back({{.system = "timer", .event = kTimedTracepoint}});
    return measure(plan, Loop::setitimer);
  }

  uint64_t tracer(const VerbQuestion& verb) {
    Question question = question_;
    question.verb = verb;
    question.probes = {Probe::parse(kTimedFunction)};
    const Plan plan = make_plan(resolve(question, kernel_), question, kernel_, session_);
    if (plan.choice.tracer == Tracer::none) throw Error("the function tracer cannot be used");
    return run(plan, Loop::setitimer);
  }

  uint64_t kprobe(bool at_return, uint64_t offset) {
    if (!has_kprobes(kernel_)) throw Error("it needs CONFIG_KPROBE_EVENTS");
    const FunctionMatches matches = find_kernel_functions(kernel_, Probe::parse(kTimedFunction));
    return dynamic_probe(
        {.place = place_text(places_of(kernel_, matches.symbols, offset).at(0)), .at_return = at_return},
        Loop::setitimer);
  }

  // Past the hook at the function's start, at the first offset that the kernel takes for an instruction's.
  uint64_t kprobe_in_the_middle() {
    constexpr uint64_t kFirst = 16;
    constexpr uint64_t kLongestInstruction = 15;
    for (uint64_t offset = kFirst;; ++offset) {
      try {
        return kprobe(false, offset);
      } catch (const Error&) {
        if (offset == kFirst + kLongestInstruction) throw;
      }
    }
  }

  uint64_t uprobe(bool at_return, Loop loop) {
    if (!kernel_.files.has("uprobe_events")) throw Error("it needs CONFIG_UPROBE_EVENTS");
    const auto offsets = agent_.call<wire::LoopTime>(wire::TimeLoop{});
    const uint64_t offset = loop == Loop::marker ? offsets.marker_offset : offsets.function_offset;
    return dynamic_probe(
        {.place = fmt::format("/proc/self/exe:{:#x}", offset), .at_return = at_return, .is_user = true}, loop);
  }

 private:
  uint64_t dynamic_probe(DynamicProbe probe, Loop loop) {
    probe.event = {.system = session_.name, .event = "cost", .typed = probe.place};
    Plan plan;
    plan.selection.dynamic_probes.push_back(std::move(probe));
    return measure(plan, loop);
  }

  uint64_t measure(Plan& plan, Loop loop) {
    add_steps({question_, kernel_, session_, {}, plan}, {});
    return run(plan, loop);
  }

  uint64_t time(Loop loop) {
    return agent_.call<wire::LoopTime>(wire::TimeLoop{loop, kCallsInABatch, kBatches}).fastest_batch_ns;
  }

  uint64_t events_recorded(const Plan& plan) {
    const std::string& directory = plan.buffers.back().directory;
    return buffer_statistic(agent_.read({{directory + "per_cpu/*/stats"}}), directory, {"entries:", "overrun:"});
  }

  uint64_t run(const Plan& plan, Loop loop) {
    const uint64_t plain_ns = time(loop);
    wire::Apply apply;
    for (const PlannedStep& planned : plan.steps) apply.steps.push_back(planned.step);
    for (const Action& action : plan.switch_on) apply.steps.push_back({action});
    const std::vector<wire::StepFailure> failures = agent_.call<wire::Applied>(apply).failures;
    const uint64_t probed_ns = failures.empty() ? time(loop) : 0;
    const uint64_t events = failures.empty() ? events_recorded(plan) : 0;
    const std::vector<std::string> left = agent_.call<wire::Undone>(wire::Undo{}).left;

    if (!left.empty()) throw Error(left.front());
    if (!failures.empty() && failures.back().index < plan.steps.size()) throw explain_failure(plan, failures.back());
    if (events < uint64_t{kCallsInABatch} * kBatches) throw Error("the probe was set, but did not record every call");
    return (probed_ns - std::min(probed_ns, plain_ns)) / kCallsInABatch;
  }

  Agent& agent_;
  Kernel kernel_;
  Session session_;
  Question question_;
};

}  // namespace

std::vector<ProbeCost> measure_probe_costs(Agent& agent) {
  CostMeter meter(agent);
  const std::pair<const char*, std::function<uint64_t()>> kinds[] = {
      {"tracepoint", [&] { return meter.tracepoint(); }},
      {"function", [&] { return meter.tracer(TraceQuestion{}); }},
      {"function_graph", [&] { return meter.tracer(CountQuestion{CountQuestion::Method::graph}); }},
      {"kprobe", [&] { return meter.kprobe(false, 0); }},
      {"kprobe_middle", [&] { return meter.kprobe_in_the_middle(); }},
      {"kretprobe", [&] { return meter.kprobe(true, 0); }},
      {"uprobe", [&] { return meter.uprobe(false, Loop::function); }},
      {"uretprobe", [&] { return meter.uprobe(true, Loop::function); }},
      {"usdt", [&] { return meter.uprobe(false, Loop::marker); }}};

  std::vector<ProbeCost> costs;
  for (const auto& [kind, measure] : kinds) {
    ProbeCost& cost = costs.emplace_back(ProbeCost{kind});
    try {
      cost.ns = measure();
    } catch (const AgentLost&) {
      throw;
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      cost.problem = error.what();
    }
    const uint64_t tracepoint_ns = costs.front().ns.value_or(0);
    if (cost.ns && tracepoint_ns > 0)
      cost.relative = static_cast<double>(*cost.ns) / static_cast<double>(tracepoint_ns);
  }
  return costs;
}

}  // namespace zond
