#include "engine/bpf/bpf_engine.h"

#include <fmt/format.h>
#include <bit>

#include "engine/bpf/jobs/job.h"
#include "engine/bpf/read/messages.h"
#include "engine/bpf/suitability.h"
#include "engine/perf/perf.h"
#include "engine/site_events.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/tracefs_engine.h"

namespace zond {
namespace bpf {
namespace {

using Output = ProbedSite::Output;

// One attempt at a capture.
struct Plan {
  Plan(const Engine::Context& context, std::string why_on_host)
      : kernel(context.kernel),
        environment{kernel, context.question, context.traced_scope, context.session},
        why_on_host(std::move(why_on_host)) {
    environment.sizes.workspaces = std::bit_ceil(4 * context.kernel.possible_cpus.size());
  }

  bool adds_up() const { return job.decode_cell != nullptr; }

  KernelFacts kernel;
  Environment environment;
  Loader loader{environment};
  Job job;
  std::string why_on_host;
};

// Hits that come as events are joined by marks, and need every task's name, so tracefs runs beside it without probes.
Question question_for_tracefs(Question question) {
  question.verb = TraceQuestion();
  question.probes.clear();
  question.filter.clear();
  question.stacks = {};
  question.limits.buffer_bytes = std::min(question.limits.buffer_bytes.value_or(UINT64_MAX), 256 * kKibibyte);
  return question;
}

class BpfEngine final : public Engine {
 public:
  explicit BpfEngine(const Context& context)
      : context_(context),
        tracefs_question_(question_for_tracefs(context.question)),
        tracefs_(make_tracefs_engine(
            {context.agent, tracefs_question_, context.traced_scope, context.kernel, context.session, context.tell})) {}

  std::string_view name() const override { return "bpf"; }

  Setup plan(const Sites& sites) override {
    const Question& question = context_.question;
    if (const std::string reason = why_unsuited(question); !reason.empty()) throw EngineCannot(reason);
    if (!setbacks_.of_everything.empty()) throw EngineCannot(setbacks_.of_everything);
    try {
      plan_job(sites, why_events_are_needed(question));
    } catch (const EngineCannot& obstacle) {
      const bool may_take_events = (is_forced() || fetches_more_than_tracefs(sites)) &&
                                   !question.as<LatencyQuestion>() && why_events_are_needed(question).empty();
      if (!may_take_events) throw;
      plan_job(sites, obstacle.reason());
    }

    Job& job = plan_->job;
    job.tasks.has_command = !question.command.empty();
    job.tasks.tells_host = job.tasks.has_command && plan_->adds_up();
    add_task_programs(job.tasks, plan_->kernel, job.sites, plan_->loader);
    setup_ = plan_->adds_up() ? Setup() : tracefs_->plan(no_sites_);
    if (!plan_->adds_up()) add_pause_flag_finder(capture_switch_path(context_.session), plan_->kernel, plan_->loader);
    tracefs_steps_ = setup_.steps.size();
    for (const std::string& path : sites.findings.probed_files) setup_.steps.push_back(guarding(path));
    for (Step& step : plan_->loader.steps()) setup_.steps.push_back(std::move(step));
    setup_.switch_on.push_back(storing(state::kSwitches, kAnyProgram | kCheapPrograms, "switch the programs on"));
    setup_.switch_off.insert(setup_.switch_off.begin(), storing(state::kSwitches, 0, "switch the programs off"));
    setup_.switch_off.push_back({Action::Op::bpf_detach});
    setup_.notes = job.notes;
    setup_.sampled = sampled_events();
    setup_.steps_if_skipped = job.stand_ins;
    if (!job.stand_ins.empty())
      setup_.steps_if_skipped.push_back(
          {storing(state::kSwitches, kAnyProgram | kStandIns, "switch over to those programs")});
    return setup_;
  }

  bool accept(const std::vector<wire::StepFailure>& failures) override {
    std::vector<wire::StepFailure> of_tracefs;
    for (const wire::StepFailure& failure : failures) {
      const Step& step = setup_.steps.at(failure.index);
      if (failure.index < tracefs_steps_) {
        of_tracefs.push_back(failure);
      } else if (!step.is_optional) {
        learn_from(step, failure);
        return false;
      }
    }
    return plan_->adds_up() || tracefs_->accept(of_tracefs);
  }

  bool passes_dry_run() override {
    std::vector<Step> steps = setup_.steps;
    for (Step& step : steps) step.link.reset();
    shows_verifier_log_ = true;
    return accept(context_.agent.call<wire::Applied>(wire::BpfTrial{steps}).failures);
  }

  std::vector<wire::FileQuery> queries() const override {
    if (plan_->adds_up()) return {};
    std::vector<wire::FileQuery> queries = tracefs_->queries();
    for (const ProbedSite& site : plan_->job.sites) {
      if (site.is_plain_tracepoint())
        queries.push_back({format_path(site.first.event.system + "/" + site.first.event.event)});
    }
    for (const wire::SampledEvent& event : sampled_events()) queries.push_back({format_path(event.name)});
    return queries;
  }

  Readout describe(Files& answers, TraceInfo& info) override {
    const Job& job = plan_->job;
    // These come first, so that those of `why` are found before the kernel's of the same name.
    for (const ProbedSite& site : job.sites) {
      if (plan_->adds_up() || !site.is_plain_tracepoint()) info.formats.add(site.first.format);
      if (site.exit) info.formats.add(site.exit->format);
    }
    Readout readout = plan_->adds_up() ? Readout{.start = {.round_ns = round_for_totals()}, .has_only_totals = true}
                                       : tracefs_->describe(answers, info);
    readout.start.switch_on = setup_.switch_on;
    readout.start.switch_off = setup_.switch_off;
    readout.start.steps_if_skipped = setup_.steps_if_skipped;
    readout.functions = job.functions;
    readout.has_results = true;
    readout.why_on_host = plan_->why_on_host;
    info.probes = job.probes;
    add_sampling(info.formats, readout);
    if (!plan_->adds_up()) survey_what_formats_name(context_.agent, context_.kernel, context_.question, info);
    decoder_ = std::make_shared<MessageDecoder>(job.sites, info);
    for (const Map ring : {Map::task_ring, Map::ring}) add_ring(ring, info.layout, readout);
    return readout;
  }

  std::unique_ptr<SideChannel> side_channel(Agent& /*agent*/, TraceInfo& /*info*/, EventSink& /*next*/) const override {
    return nullptr;
  }

  std::unique_ptr<TotalsReader> totals(Agent& agent, const TraceInfo& info) const override {
    return plan_->adds_up() ? make_cell_reader(agent, plan_->environment.sizes, plan_->job.decode_cell, info) : nullptr;
  }

  void deliver_held_events(Agent& agent, const TraceInfo& info, uint64_t ts_ns, EventSink& sink) const override {
    if (std::ranges::any_of(plan_->job.sites, &ProbedSite::waits_for_exit))
      deliver_open_calls(agent, plan_->environment.sizes, *decoder_, info, ts_ns, sink);
  }

  TraceTotals finish(Agent& agent, TraceInfo& info) const override {
    const Agent::Ticket reading = agent.post(wire::BpfRead{.parts = {counter_cells()}});
    TraceTotals totals = plan_->adds_up() ? TraceTotals() : tracefs_->finish(agent, info);
    if (plan_->adds_up()) tell_if_ftrace_was_disabled(context_.kernel, agent.read({{kFtraceEnabled}}), context_.tell);
    const Counters counters = counters_in(agent.reply_to<wire::BpfContents>(reading));
    totals.missed += counters.without_slot;
    if (!context_.question.as<WhyQuestion>()) totals.missed += counters.skipped;
    totals.lost += counters.lost;
    if (counters.unreadable > 0) {
      context_.tell(
          {count_of(counters.unreadable, "value") + " could not be read from a program's memory, and were taken for 0",
           "--engine tracefs brings in a page that is not in memory"});
    }
    if (counters.without_self > 0)
      context_.tell({"the self time of " + count_of(counters.without_self, "call") +
                     " is not known, and was taken to be all of it"});
    return totals;
  }

  uint64_t unread_events(Agent& agent) const override { return plan_->adds_up() ? 0 : tracefs_->unread_events(agent); }

 private:
  bool is_forced() const { return context_.question.engine == EngineChoice::bpf; }

  // For user stacks, which only system calls have here.
  std::vector<wire::SampledEvent> sampled_events() const {
    if (!context_.question.stacks.user) return {};
    std::vector<std::optional<uint32_t>> numbers;
    for (const ProbedSite& site : plan_->job.sites) {
      if (site.first.event.begins_a_hit()) numbers.emplace_back(site.hook.place);
    }
    wire::SampledEvent event = system_call_sampling(numbers);
    for (const Tid task : context_.session.own_tasks)
      event.filter = both_conditions(event.filter, fmt::format("common_pid != {}", task));
    return {event};
  }

  void add_sampling(const FormatTable& formats, Readout& readout) const {
    const EventFormat* seen = context_.question.stacks.user ? formats.find("raw_syscalls", "sys_enter") : nullptr;
    if (seen == nullptr) return;
    readout.start.sampling = user_stack_sampling(context_.question, context_.kernel, context_.session);
    readout.start.sampling.events = sampled_events();
    for (const ProbedSite& site : plan_->job.sites) {
      if (site.first.event.begins_a_hit()) readout.sampled.push_back({formats.find(site.first.format.id), seen->id});
    }
  }

  void plan_job(const Sites& sites, const std::string& why_on_host) {
    const Question& question = context_.question;
    const bool is_why = question.as<WhyQuestion>() != nullptr;
    const bool pays = is_why ? !graph_has_results(context_.kernel)
                             : why_on_host.empty() || pays_for_events(question, sites, context_.kernel.bpf);
    if (!pays && !is_forced()) throw EngineCannot("tracefs does that as cheaply");
    const auto* hist = question.as<HistQuestion>();
    if (hist != nullptr && hist->where == HistQuestion::Where::kernel && !why_on_host.empty())
      throw EngineCannot(why_on_host);

    plan_ = std::make_unique<Plan>(context_, why_on_host);
    const bool tells_interrupts_apart =
        !why_on_host.empty() || !question.scope.narrows_by_id() || question.needs().sees_every_task;
    if (tells_interrupts_apart && !plan_->kernel.has_preempt_count() && !is_forced())
      throw EngineCannot(
          "this kernel's BTF lacks its per-CPU variables, so programs cannot tell interrupts from tasks");
    const Files& files = context_.kernel.files;
    if (!why_on_host.empty() && files.text(kPresentCpusPath) != files.text(kOnlineCpusPath) && !is_forced())
      throw EngineCannot("a CPU is offline, and would have no buffer if it came back");
    // A link takes the ids of the agent's namespace, which may not be those of its /proc.
    const bool traps_in_all = !question.scope.threads.empty() || context_.agent.welcome().is_in_pid_namespace;
    const std::vector<Tid> processes = traps_in_all ? std::vector<Tid>() : question.scope.processes;
    const Planning planning{sites, setbacks_, processes, plan_->environment, plan_->loader};
    if (is_why) return plan_failing_calls(planning, plan_->job);
    if (question.as<LatencyQuestion>()) return plan_latencies(planning, plan_->job);
    plan_probes(planning,
                !why_on_host.empty() ? Output::events
                : hist != nullptr    ? Output::histogram
                                     : Output::counts,
                plan_->job);
  }

  // The verifier first checks where a program is to go. Whatever it finds after that is zond's fault.
  void learn_from(const Step& step, const wire::StepFailure& failure) {
    const std::string refusal =
        "the kernel refused to " + zond::describe(step).substr(5) + ": " + describe_errno(failure.error);
    const bool is_verdict = contains(failure.kernel_log, "processed ") && !contains(failure.kernel_log, "processed 0 ");
    const bool is_of_trampoline = step.program ? step.program->attach_type_id != 0
                                               : step.link && step.link->kind == wire::BpfLink::Kind::trampoline;
    (is_of_trampoline && !is_verdict ? setbacks_.of_trampolines : setbacks_.of_everything) = refusal;
    if (!is_verdict) return;
    context_.tell({"the kernel's verifier has refused a BPF program, which is a fault of zond's" +
                       std::string(is_forced() ? "" : "; using tracefs"),
                   shows_verifier_log_ ? std::string(trim(failure.kernel_log)) : "--dry-run shows what it says"});
  }

  // An interval is a whole number of rounds, so that its totals are read on time.
  uint64_t round_for_totals() const {
    const uint64_t interval_ns = context_.question.needs().interval_ns;
    if (interval_ns == 0) return kRoundInterval;
    const uint64_t rounds = (interval_ns + kRoundInterval - 1) / kRoundInterval;
    return (interval_ns + rounds - 1) / rounds;
  }

  void add_ring(Map ring, const PageLayout& layout, Readout& readout) const {
    if (!plan_->loader.uses(ring)) return;
    const Kernel& kernel = context_.kernel;
    const uint64_t usual =
        std::clamp<uint64_t>(kernel.available_memory / kernel.online_cpus.size() / 32, 256 * kKibibyte, 4 * kMebibyte);
    const uint64_t bytes = plan_->adds_up() ? 256 * kKibibyte : context_.question.limits.buffer_bytes.value_or(usual);
    for (const uint32_t cpu : kernel.online_cpus) {
      readout.start.sources.push_back(
          {.ring = wire::BpfRing{static_cast<uint8_t>(ring), cpu,
                                 static_cast<uint32_t>(std::bit_floor(std::min(bytes, 1024 * kMebibyte)))}});
      readout.buffers.push_back({cpu, layout, ring == Map::task_ring, make_repacker(decoder_, layout)});
    }
  }

  Context context_;
  Question tracefs_question_;
  Sites no_sites_;
  std::unique_ptr<Engine> tracefs_;
  Setbacks setbacks_;
  std::unique_ptr<Plan> plan_;
  Setup setup_;
  size_t tracefs_steps_ = 0;
  std::shared_ptr<MessageDecoder> decoder_;
  bool shows_verifier_log_ = false;
};

}  // namespace
}  // namespace bpf

std::unique_ptr<Engine> make_bpf_engine(const Engine::Context& context) {
  return std::make_unique<bpf::BpfEngine>(context);
}

}  // namespace zond
