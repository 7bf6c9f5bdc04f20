#pragma once

#include "analysis/calls/call_nesting.h"
#include "analysis/hist/hit_keys.h"

namespace zond {

// Call trees from the calls that a HitAssembler pairs: kernel functions, programs' functions and system calls. Every
// outermost call is a root. One whose condition needs its exit is known only then, and so stands after its callees.
class PairedCallTrees final : public HitSink {
 public:
  PairedCallTrees(const TraceInfo& info, GraphOptions options, CallTreeSink& sink)
      : info_(info), nesting_(info, std::move(options), sink) {}

  void on_hit(const Hit& hit) override;
  void on_record(const Event& event) override { nesting_.on_event(event); }
  void on_loss(const Loss& loss) override { nesting_.on_loss(loss); }
  void on_time(uint64_t ts_ns) override { nesting_.on_time(ts_ns); }
  void on_end() override { nesting_.on_end(); }

 private:
  struct Callee {
    CallNesting::Function* function = nullptr;
    std::optional<NamedValue> result;
  };

  const Callee& callee_of(const HitSite& site);

  const TraceInfo& info_;
  CallNesting nesting_;
  std::vector<Callee> callees_;  // by site
  uint64_t exits_ = 0;
};

}  // namespace zond
