#pragma once

#include "analysis/calls/call_nesting.h"

namespace zond {

// Call trees from function_graph's entries and exits. It never trusts their `depth`, which other users of the tracer
// change. Without roots in the trace's probes, every outermost call is one.
class CallTreeBuilder final : public CallNesting {
 public:
  CallTreeBuilder(const TraceInfo& info, GraphOptions options, CallTreeSink& sink)
      : CallNesting(info, std::move(options), sink), info_(info), sites_(info) {}

  void on_event(const Event& event) override;

  uint64_t record_count() const { return record_count_; }

 private:
  Function& new_function(const Event& event, uint64_t address);

  const TraceInfo& info_;
  HitSiteTable sites_;
  AddressMap<Function*> by_address_;
  uint64_t record_count_ = 0;
};

}  // namespace zond
