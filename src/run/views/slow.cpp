#include "output/diagnostics.h"
#include "output/slow_writer.h"
#include "run/views/view.h"

namespace zond {
namespace {

class SlowView final : public HitView {
 public:
  SlowView(const SlowQuestion& asked, const ViewContext& context)
      : HitView(context.info, context.question, false),
        asked_(asked),
        output_(context.output),
        histories_(context.info),
        calls_(histories_, asked.over_ns),
        both_(histories_, HitView::sink()) {
    const auto is_of_goroutines = [](const ProbeEvent& probe) {
      return probe.pairing == ProbeEvent::Pairing::by_goroutine;
    };
    if (std::ranges::any_of(context.info.probes, is_of_goroutines))
      tell_user(
          "a goroutine that waits gives up its thread, and the causes are those of the thread in which a call returns");
  }

  EventSink& sink() override { return both_; }

 private:
  struct Both final : EventFork {
    Both(EventSink& first, EventSink& second) {
      first_ = &first;
      second_ = &second;
    }
  };

  void on_hit(const Hit& hit) override { calls_.add(hit); }
  void on_loss(const Loss& loss) override { calls_.on_loss(loss); }
  void on_end() override { write_slow_calls(output_, calls_, asked_.top); }

  const SlowQuestion& asked_;
  Output& output_;
  TaskHistories histories_;
  SlowCalls calls_;
  Both both_;
};

}  // namespace

std::unique_ptr<View> make_view(const SlowQuestion& asked, const ViewContext& context) {
  return std::make_unique<SlowView>(asked, context);
}

}  // namespace zond
