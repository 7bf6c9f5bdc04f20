#include "engine/tracefs/tracefs_engine.h"

#include "engine/tracefs/read/printk_reader.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/step_failure.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

class TracefsEngine final : public Engine {
 public:
  explicit TracefsEngine(const Context& context) : context_(context) {}

  std::string_view name() const override {
    return context_.question.probes.empty() && context_.question.needs().activity ? "perf" : "tracefs";
  }

  Setup plan(const Sites& sites) override {
    Kernel& kernel = context_.kernel;
    survey_for_tracer(context_.agent, kernel, context_.question.needs().tracer);
    plan_ = make_plan(sites, context_.question, kernel, context_.session, setbacks_);
    Setup setup{{}, plan_.switch_on, {plan_.switch_off.rbegin(), plan_.switch_off.rend()}, plan_.selection.notes};
    for (const PlannedStep& planned : plan_.steps) setup.steps.push_back(planned.step);
    setup.sampled = sampled_events(plan_, context_);
    return setup;
  }

  bool accept(const std::vector<wire::StepFailure>& failures) override {
    for (const wire::StepFailure& failure : failures) {
      if (plan_.steps.at(failure.index).step.is_optional) continue;
      if (learn_from_failure(plan_, failure, setbacks_)) return false;
      throw explain_failure(plan_, failure);
    }
    drop_refused_probes(plan_, failures, context_.tell);
    return true;
  }

  std::vector<wire::FileQuery> queries() const override { return readout_queries(plan_, context_); }
  Readout describe(Files& answers, TraceInfo& info) override {
    return describe_readout(plan_, context_, answers, info);
  }

  std::unique_ptr<SideChannel> side_channel(Agent& agent, TraceInfo& info, EventSink& next) const override {
    if (plan_.printk == PrintkWay::none) return nullptr;
    if (plan_.printk == PrintkWay::as_text) return std::make_unique<PrintkText>(agent, info, context_.kernel, next);
    return std::make_unique<PrintkFormats>(agent, info, next);
  }

  std::unique_ptr<TotalsReader> totals(Agent& agent, const TraceInfo& info) const override {
    return make_totals_reader(agent, plan_, context_, info);
  }

  TraceTotals finish(Agent& agent, TraceInfo& info) const override {
    for (const auto& [name, path] : plan_.kept_texts) {
      Files files = agent.read({{path}});
      if (const int error = files.error(path)) throw SystemError("cannot read " + path, error);
      info.attachments.push_back({name, files.take(path)});
    }
    return read_final_statistics(agent, plan_, context_.kernel, context_.tell);
  }

  uint64_t unread_events(Agent& agent) const override {
    std::vector<wire::FileQuery> queries;
    for (const PlannedBuffer& buffer : plan_.buffers) {
      if (!buffer.is_for_tasks) queries.push_back({buffer.directory + "per_cpu/*/stats"});
    }
    return buffer_statistic(agent.read(queries), "*", {"entries:"});
  }

 private:
  Context context_;
  Setbacks setbacks_;
  Plan plan_;
};

}  // namespace

std::string capture_switch_path(const Session& session) { return "instances/" + session.name + "/tracing_on"; }

std::unique_ptr<Engine> make_tracefs_engine(const Engine::Context& context) {
  return std::make_unique<TracefsEngine>(context);
}

}  // namespace zond
