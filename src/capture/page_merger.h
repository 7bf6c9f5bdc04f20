#pragma once

#include <deque>
#include <functional>

#include "decode/format_table.h"

namespace zond {

// Merges the pages of many per-CPU buffers into one stream of events in time order.
class PageMerger {
 public:
  explicit PageMerger(const FormatTable& formats) : formats_(formats) {}

  // Sources are numbered in the order they were added. Of two events with the same time, the lower source's is first.
  uint32_t add_source(uint32_t cpu, const PageLayout& layout, EventSink& sink);

  // Throws Error for an unknown source.
  void add_page(uint32_t source, ByteView page);

  // The time up to which all of a source's events have been added, for one that has more to come.
  uint64_t complete_until(uint32_t source) const;

  // Delivers the events up to and including that time. `now_and_then` is called between them.
  void deliver_until(uint64_t ts_ns, const std::function<void()>& now_and_then = {});

  // From now on the events for that sink are only counted.
  void drop_events_for(const EventSink& sink) { dropped_for_ = &sink; }
  uint64_t dropped() const { return dropped_; }

  // Records of unknown types, and pages that could not be read to their end.
  uint64_t undecodable() const { return undecodable_; }

 private:
  struct Source {
    uint32_t cpu = 0;
    PageLayout layout;
    EventSink* sink = nullptr;
    std::deque<std::string> pages;  // `reader` is in the first
    PageReader reader;
    bool is_in_page = false;
    bool has_record = false;
    std::optional<Loss> loss;  // before the reader's record
    uint64_t last_ts = 0;

    uint64_t next_ts() const { return loss ? loss->from_ns : reader.timestamp(); }
  };

  void advance(Source& source);
  void deliver_next(Source& source);

  const FormatTable& formats_;
  std::deque<Source> sources_;
  std::vector<std::string> spare_pages_;
  std::vector<std::pair<uint64_t, uint32_t>> heap_;
  uint64_t delivered_until_ = 0;
  uint64_t undecodable_ = 0;
  const EventSink* dropped_for_ = nullptr;
  uint64_t dropped_ = 0;
};

}  // namespace zond
