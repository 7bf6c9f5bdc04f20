#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decode/event.h"
#include "decode/event_format.h"

namespace zond {

// The event formats of one trace. A format stays where it is for as long as the table lives.
class FormatTable {
 public:
  // A second format with the same ID is ignored, and the first is returned.
  const EventFormat& add(EventFormat format);

  const std::vector<std::unique_ptr<EventFormat>>& all() const { return formats_; }
  const EventFormat* find(uint64_t id) const { return id < by_id_.size() ? by_id_[id] : nullptr; }

  // An event that was read from text is found in any system but ftrace.
  const EventFormat* find(std::string_view system, std::string_view name) const;

  // Greater than every ID, for tables that are indexed by it.
  size_t id_limit() const { return by_id_.size(); }

  // Fills in all that the record itself says. False if it is too short or of an unknown type.
  bool decode(ByteView record, Event& event) const {
    if (record.size() < common_size_) return false;
    event.format = find(load<uint16_t>(record.data(), swap_));
    event.data = record;
    event.flags = load<uint8_t>(record.data() + flags_offset_);
    event.preempt_count = load<uint8_t>(record.data() + preempt_count_offset_);
    // Since Linux 6.12 a uprobe's record has 1 taken from a count of 0, which borrows from the flags.
    if (event.preempt_count == UINT8_MAX) [[unlikely]] {
      event.preempt_count = 0;
      ++event.flags;
    }
    event.tid = static_cast<Tid>(load<uint32_t>(record.data() + tid_offset_, swap_));
    return event.format != nullptr;
  }

  // The common fields of a record, as one of another format.
  std::string without_fields(ByteView record, const EventFormat& format) const {
    std::string bytes(record.substr(0, common_size_));
    bytes.resize(common_size_);
    store<uint16_t>(bytes.data(), format.id, swap_);
    return bytes;
  }

 private:
  void learn_common_fields(const EventFormat& format);

  std::vector<std::unique_ptr<EventFormat>> formats_;
  std::vector<const EventFormat*> by_id_;
  std::unordered_map<std::string_view, std::vector<const EventFormat*>> by_name_;
  size_t flags_offset_ = 2;
  size_t preempt_count_offset_ = 3;
  size_t tid_offset_ = 4;
  size_t common_size_ = 8;
  bool swap_ = false;
};

}  // namespace zond
