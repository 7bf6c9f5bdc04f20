#pragma once

#include "base/address_map.h"
#include "decode/graph_parameters.h"
#include "target/kernel.h"

namespace zond {

// Gives the trace the parameters of each kernel function whose arguments come in its graph, from the kernel's types.
class ParameterFinder final : public EventStage {
 public:
  ParameterFinder(TraceInfo& info, const Kernel& kernel, EventSink& next);

  bool has_work() const { return arguments_ != nullptr && function_ != nullptr; }
  void on_event(const Event& event) override;

 private:
  void add_parameters(uint64_t address);

  TraceInfo& info_;
  const Kernel& kernel_;
  const EventFormat* entry_;
  const Field* function_;
  const Field* arguments_;
  AddressMap<bool> seen_;
};

}  // namespace zond
