#include "decode/format_table.h"

#include <algorithm>

namespace zond {

const EventFormat& FormatTable::add(EventFormat format) {
  if (const EventFormat* known = find(format.id)) return *known;
  if (formats_.empty()) learn_common_fields(format);
  const EventFormat& added = *formats_.emplace_back(std::make_unique<EventFormat>(std::move(format)));
  by_id_.resize(std::max<size_t>(by_id_.size(), added.id + 1));
  by_id_[added.id] = &added;
  by_name_[added.name].push_back(&added);
  return added;
}

const EventFormat* FormatTable::find(std::string_view system, std::string_view name) const {
  const auto named = by_name_.find(name);
  if (named == by_name_.end()) return nullptr;
  for (const EventFormat* format : named->second) {
    if (format->system == system || (format->system == kTextSystem && system != "ftrace")) return format;
  }
  return nullptr;
}

// They are the same in all events of one kernel, but RT and vendor kernels have their own.
void FormatTable::learn_common_fields(const EventFormat& format) {
  for (const Field& field : format.common_fields) {
    if (field.name == "common_flags") flags_offset_ = field.offset;
    if (field.name == "common_preempt_count") preempt_count_offset_ = field.offset;
    if (field.name == "common_pid") tid_offset_ = field.offset;
    swap_ = field.swap;
  }
  common_size_ = std::max({size_t{2}, flags_offset_ + 1, preempt_count_offset_ + 1, tid_offset_ + 4});
}

}  // namespace zond
