#include "output/hits/parallel_hit_writer.h"
#include "run/views/view.h"

namespace zond {
namespace {

template <typename Writer>
class TraceView final : public View {
 public:
  explicit TraceView(const ViewContext& context)
      : writer_(std::make_unique<Writer>(context.output, context.info)),
        joiner_(context.info, *writer_),
        assembler_(context.info, context.question.scope.cpus,
                   context.question.stacks.kernel ? static_cast<HitSink&>(joiner_) : *writer_) {}
  ~TraceView() override { writer_.reset(); }  // Its threads use the assembler's sites.

  EventSink& sink() override { return assembler_; }
  void catch_up() override { writer_->on_end(); }
  bool prints_as_it_goes() const override { return true; }
  uint64_t event_count() const override { return writer_->written(); }
  std::set<std::string> what_was_hit() const override { return assembler_.what_was_hit(); }
  std::optional<SpanTotals> span_totals() const override { return assembler_.span_totals(); }

 private:
  std::unique_ptr<Writer> writer_;
  StackJoiner joiner_;
  HitAssembler assembler_;
};

}  // namespace

std::unique_ptr<View> make_view(const TraceQuestion& asked, const ViewContext& context) {
  if (asked.has_legend && context.output.format() == Format::text) context.output.text().put(line_legend());
  if (context.is_live()) return std::make_unique<TraceView<HitWriter>>(context);
  return std::make_unique<TraceView<ParallelHitWriter>>(context);
}

}  // namespace zond
