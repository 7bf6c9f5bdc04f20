#include <fmt/format.h>

#include "engine/perf/perf.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"
#include "probe/condition.h"

namespace zond {
namespace {

constexpr const char* kStringsPath = "printk_formats";

uint64_t round_interval_for(const Question& question, const Plan& plan) {
  // The profiler counts the agent too, which therefore stays as still as it can.
  if (plan.buffers.empty()) return 250 * kMillisecond;
  // A ring stops by itself, and zond's own waking is in it, so it is looked at seldom unless something is urgent.
  const Ring* ring = question.needs().ring;
  const bool can_wait = ring != nullptr && ring->after_ns == 0 && question.limits.max_rate == 0 &&
                        question.modules.empty() && !plan.choice.on_top_level;
  return can_wait ? 200 * kMillisecond : kRoundInterval;
}

void add_buffer(const PlannedBuffer& buffer, const PageLayout& layout, const Engine::Context& context,
                Readout& readout) {
  const Question& question = context.question;
  for (const uint32_t cpu : context.kernel.possible_cpus) {
    const std::string folder = fmt::format("{}per_cpu/cpu{}/", buffer.directory, cpu);
    if (!buffer.is_for_tasks && question.limits.max_rate != 0)
      readout.start.stop_conditions.statistics.push_back(folder + "stats");
    if (buffer.is_read_as_text) continue;
    readout.start.sources.push_back({folder + "trace_pipe_raw", layout.page_size, layout.long_size, layout.data_offset,
                                     question.needs().ring != nullptr && !buffer.is_for_tasks});
    readout.buffers.push_back({cpu, layout, buffer.is_for_tasks});
  }
}

// An event of whose hits perf copies the user stack, at the event that it sees in its place.
struct SampledProbe {
  const ProbeEvent& event;
  wire::SampledEvent seen_by_perf;
  bool is_user = false;
  bool is_before = false;
  bool has_return_probe = false;
};

std::vector<SampledProbe> sampled_probes(const Plan& plan, const Question& question) {
  std::vector<SampledProbe> all;
  if (!question.stacks.user) return all;
  const auto& probes = plan.selection.dynamic_probes;
  const auto all_calls = system_call_sampling(plan.selection.system_calls);
  const auto is_among_calls = [&](const ProbeEvent& event) {
    return plan.selection.system_calls.size() > kFewSystemCalls && event.name.starts_with("syscall:");
  };
  for (const DynamicProbe& probe : probes) {
    if (!probe.event.begins_a_hit()) continue;
    const auto is_its_return = [&](auto& other) { return other.event.call == probe.event.call && other.at_return; };
    // Of the uprobes at one place, the kernel runs first the one that was switched on last, which is perf's.
    wire::SampledEvent own{probe.event.system + "/" + sampled_event_of(probe), kernel_filter_of(probe)};
    // perf gets nothing from an event probe, and has the tracepoint just after it.
    if (probe.is_on_event) own = {join(split(probe.place, '.'), "/")};
    all.push_back({probe.event, is_among_calls(probe.event) ? all_calls : own, probe.is_user,
                   probe.is_user || is_among_calls(probe.event),
                   probe.is_user && std::ranges::any_of(probes, is_its_return)});
  }
  for (const StaticEvent& known : plan.selection.static_events) {
    // Any of the probes that share an event may want its hit.
    const std::string filter = question.has_spans() || known.is_enabled_already ? "" : known.kernel_filter;
    const wire::SampledEvent own{known.event.system + "/" + known.event.event, filter};
    if (known.event.begins_a_hit() && known.has_user_stack)
      all.push_back({known.event, is_among_calls(known.event) ? all_calls : own});
  }
  return all;
}

void add_sampling(const Plan& plan, const Engine::Context& context, const FormatTable& formats, Readout& readout) {
  readout.start.sampling = user_stack_sampling(context.question, context.kernel, context.session);
  readout.start.sampling.events = sampled_events(plan, context);
  for (const SampledProbe& probe : sampled_probes(plan, context.question)) {
    const std::vector<std::string_view> name = split(probe.seen_by_perf.name, '/');
    if (const EventFormat* seen = formats.find(name[0], name[1]))
      readout.sampled.push_back(
          {formats.find(probe.event.system, probe.event.event), seen->id, probe.is_before, probe.has_return_probe});
  }
}

}  // namespace

std::vector<wire::SampledEvent> sampled_events(const Plan& plan, const Engine::Context& context) {
  std::vector<wire::SampledEvent> events =
      activity_events(context.question, context.session, context.agent.welcome().is_in_pid_namespace);
  for (const SampledProbe& probe : sampled_probes(plan, context.question)) {
    const auto& [name, filter] = std::tie(probe.seen_by_perf.name, probe.seen_by_perf.filter);
    if (!context.question.needs().activity && includes(each_of(events, &wire::SampledEvent::name), name)) continue;
    events.push_back({name, both_conditions(filter, not_by_zond(context.session, probe.event, probe.is_user))});
  }
  return events;
}

std::vector<wire::FileQuery> readout_queries(const Plan& plan, const Engine::Context& context) {
  if (plan.buffers.empty()) return {};
  std::set<std::string> formats = {format_path("ftrace/*")};
  for (const char* event : kTaskEvents) formats.insert(format_path(event));
  for (const ProbeEvent& event : plan.events()) formats.insert(format_path(event.system + "/" + event.event));
  if (!context.question.scope.cgroup.empty()) formats.insert(format_path(kCgroupEvent));
  for (const wire::SampledEvent& event : sampled_events(plan, context)) {
    if (!event.counter) formats.insert(format_path(event.name));
  }
  std::vector<wire::FileQuery> queries = {{kStringsPath}};
  for (const std::string& path : formats) queries.push_back({path});
  for (const PlannedBuffer& buffer : plan.buffers) queries.push_back({buffer.directory + "events/header_page"});
  return queries;
}

Readout describe_readout(const Plan& plan, const Engine::Context& context, Files& answers, TraceInfo& info) {
  const auto& [agent, question, traced_scope, kernel, session, tell] = context;
  Readout readout{.start = {.switch_on = plan.switch_on,
                            .switch_off = {plan.switch_off.rbegin(), plan.switch_off.rend()},
                            .round_ns = round_interval_for(question, plan),
                            .stop_conditions = {.alarms = plan.alarms},
                            .redirects_markers = plan.marker_buffer.has_value(),
                            .marker_buffer = plan.marker_buffer.value_or("")},
                  .functions = plan.selection.functions.size(),
                  .awaits_functions = !plan.selection.awaited_functions.empty(),
                  .has_results = graph_has_results(kernel),
                  .why_on_host = plan.aggregation.why_on_host};
  info.probes = plan.events();
  info.clock = plan.clock;
  info.graph_hides_sleep = kernel.files.text("options/sleep-time") == "0";
  if (plan.buffers.empty()) return readout;

  for (const PlannedBuffer& buffer : plan.buffers) {
    info.layout = PageLayout::parse(answers.text(buffer.directory + "events/header_page"), agent.welcome().big_endian);
    add_buffer(buffer, info.layout, context, readout);
  }
  for (const std::string& path : answers.matching(format_path("*")))
    info.formats.add(EventFormat::parse(split(path, '/')[1], answers.content(path), info.layout));
  if (question.unwinds_programs()) add_sampling(plan, context, info.formats, readout);
  info.strings = KernelStrings(answers.take(kStringsPath));
  survey_what_formats_name(agent, kernel, question, info);
  return readout;
}

}  // namespace zond
