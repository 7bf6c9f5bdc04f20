#pragma once

#include "decode/trace_info.h"

namespace zond {

// One kind of event and some of its fields. A trace that lacks either has no such events.
class EventTap {
 public:
  EventTap(const TraceInfo& info, std::string_view event, std::initializer_list<std::string_view> fields = {});

  bool matches(const Event& event) const { return event.format == format_; }
  uint64_t element(const Event& event, size_t field, size_t index) const {
    return fields_[field]->element(fields_[field]->bytes(event.data), index);
  }
  uint64_t number(const Event& event, size_t field) const { return fields_[field]->integer(event.data); }
  Tid task(const Event& event, size_t field) const { return static_cast<Tid>(number(event, field)); }
  std::string_view text(const Event& event, size_t field) const {
    return fields_[field]->shape == Field::Shape::integer ? "" : fields_[field]->string(event.data);
  }

 private:
  const EventFormat* format_ = nullptr;
  std::vector<const Field*> fields_;
};

}  // namespace zond
