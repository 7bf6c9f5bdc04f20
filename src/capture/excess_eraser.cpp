#include "capture/excess_eraser.h"

namespace zond {

ExcessEraser::ExcessEraser(const TraceInfo& info, EventSink& next) : EventStage(next) {
  for (const ProbeEvent& probe : info.probes) {
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    if (format == nullptr) continue;
    for (const TypedValue& value : typed_values(probe, *format)) {
      // What is behind no pointer may be a tracepoint's own field, of which other probes want all.
      if (!value.may_have_excess() || (format->kind == EventKind::tracepoint && !value.has_address())) continue;
      values_by_format_.resize(info.formats.id_limit());
      values_by_format_[format->id].push_back(value);
    }
  }
}

void ExcessEraser::on_event(const Event& event) {
  if (event.format->id >= values_by_format_.size() || values_by_format_[event.format->id].empty())
    return next_.on_event(event);
  record_ = event.data;
  for (const TypedValue& value : values_by_format_[event.format->id]) value.erase_excess(record_);
  Event erased = event;
  erased.data = record_;
  next_.on_event(erased);
}

}  // namespace zond
