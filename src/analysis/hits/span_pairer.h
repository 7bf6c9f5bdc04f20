#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "analysis/hits/span_side.h"

namespace zond {

// Makes one hit of a span's start and its end. A span that never ends is a hit too, when that is known.
class SpanPairer {
 public:
  using Deliver = std::function<void(const Hit&)>;

  // It adds a site for each pair of a start and an end. Throws UsageError for a key or a condition that does not fit.
  SpanPairer(const TraceInfo& info, HitSiteTable& sites, Deliver deliver);

  void on_side(const Hit& hit);
  void on_kernel_stack(const Event& stack);
  void on_loss(const Loss& loss);
  void on_task_change(const TaskChange& change);
  void on_task_end(Tid tid, uint64_t now_ns);
  void on_end(uint64_t now_ns);

  const SpanTotals& totals() const { return totals_; }

 private:
  struct Open {
    const HitSite* start = nullptr;
    Event event;  // without its data, which is in `record`
    std::string record;
    TaskState task;
    HeldStack stack;
    HeldStack user_stack;
  };
  using OpenByKey = std::unordered_map<std::string, Open>;

  struct Span {
    std::unordered_map<Tid, OpenByKey> by_owner;
    std::map<std::pair<const HitSite*, const HitSite*>, const HitSite*> sites;  // by start and end
    bool is_in_program = false;
  };

  void add_pair(HitSiteTable& sites, const HitSite& start, const HitSite& end);
  void open(Span& span, const SideOfSpan& side, const Hit& hit);
  void close(Span& span, const SideOfSpan& side, const Hit& hit);
  void give_up(Span& span, std::optional<Tid> owner, Unfinished how, uint64_t now_ns);
  void deliver(Open& open, const HitSite& site, uint64_t ts_ns, ByteView end_record, std::optional<Unfinished> how);
  void forget(const Open& open);

  const TraceInfo& info_;
  Deliver deliver_;
  std::unordered_map<const HitSite*, SideOfSpan> sides_;
  std::deque<ProbeEvent> ends_;  // with their values named as they are beside one start's
  std::map<uint32_t, Span> spans_;
  std::vector<Open*> awaiting_stack_;  // by CPU
  std::map<Tid, uint64_t> exits_ns_;   // of the owners that are not gone yet
  size_t open_count_ = 0;
  uint64_t gap_end_ns_ = 0;
  SpanTotals totals_;
  std::string record_;
  std::string key_;
};

}  // namespace zond
