#pragma once

#include "decode/event.h"
#include "decode/trace_info.h"
#include "decode/typed_value.h"

namespace zond {

// A probe fetches a fixed amount, which may go past the end of a buffer or an argv. This makes zeros of the rest, so
// that a recording has no more of a program's data than was asked for.
class ExcessEraser final : public EventStage {
 public:
  ExcessEraser(const TraceInfo& info, EventSink& next);

  bool has_work() const { return !values_by_format_.empty(); }
  void on_event(const Event& event) override;

 private:
  std::vector<std::vector<TypedValue>> values_by_format_;
  std::string record_;
};

}  // namespace zond
