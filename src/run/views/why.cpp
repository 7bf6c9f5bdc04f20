#include "analysis/errors.h"
#include "base/interruption.h"
#include "output/diagnostics.h"
#include "output/error_origin_writer.h"
#include "run/views/view.h"

namespace zond {
namespace {

// Where the kernel's graphs have no return values, a first capture shows which callees to put return probes on.
class WhyView final : public View, private EventStage {
 public:
  WhyView(const WhyQuestion& asked, const ViewContext& context, std::unique_ptr<ErrorOrigins> origins)
      : EventStage(*origins),
        asked_(asked),
        context_(context),
        origins_(std::move(origins)),
        is_learning_(!context.facts.has_results && !asked.suspects),
        stops_at_first_(context.question.command.empty() &&
                        (context.question.limits.duration_ns == 0 || is_learning_)) {}

  EventSink& sink() override { return *this; }
  uint64_t event_count() const override { return origins_->record_count(); }
  std::set<std::string> what_was_hit() const override { return origins_->what_was_hit(); }

  std::optional<VerbQuestion> next_question() const override {
    if (!has_learnt()) return std::nullopt;
    const ErrorOrigin first = origins_->origins().front();
    const std::string failure = first.probe + " failed with " + errno_symbol(first.error_number);
    const std::string situation = failure +
                                  ", and zond needs a second failing call to see why: this kernel's graph tracer has "
                                  "no return values (CONFIG_FUNCTION_GRAPH_RETVAL)";
    const bool has_command = !context_.question.command.empty();
    if (is_interrupted()) throw Error(situation, "it was interrupted before that");
    if (has_command && !asked_.may_rerun) throw Error(situation, "add --rerun, if it is safe to run the command twice");
    tell_user(failure + "; putting return probes on its " + count_of(origins_->suspects().size(), "callee") +
              (has_command ? ", and running the command again" : " for the next failing call"));
    return WhyQuestion{.suspects = origins_->suspects()};
  }

 private:
  bool has_learnt() const { return is_learning_ && !origins_->suspects().empty(); }
  void on_time(uint64_t /*ts_ns*/) override {
    if (origins_->has_origins() && std::exchange(stops_at_first_, false)) context_.source.stop();
  }
  void on_end() override {
    if (!has_learnt()) write_error_origins(context_.output, *origins_);
  }

  const WhyQuestion& asked_;
  const ViewContext& context_;
  std::unique_ptr<ErrorOrigins> origins_;
  bool is_learning_;
  bool stops_at_first_;
};

}  // namespace

std::unique_ptr<View> make_view(const WhyQuestion& asked, const ViewContext& context) {
  return std::make_unique<WhyView>(asked, context,
                                   std::make_unique<ErrorOrigins>(context.info, context.facts.can_fail));
}

}  // namespace zond
