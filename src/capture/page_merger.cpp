#include "capture/page_merger.h"

#include <algorithm>

#include "base/error.h"

namespace zond {

uint32_t PageMerger::add_source(uint32_t cpu, const PageLayout& layout, EventSink& sink) {
  sources_.push_back({.cpu = cpu, .layout = layout, .sink = &sink});
  return sources_.size() - 1;
}

void PageMerger::add_page(uint32_t index, ByteView page) {
  if (index >= sources_.size()) throw Error("zond-agent sent pages of a buffer that does not exist");
  Source& source = sources_[index];
  std::string& copy = source.pages.emplace_back();
  if (!spare_pages_.empty()) {
    copy.swap(spare_pages_.back());
    spare_pages_.pop_back();
  }
  copy = page;
  if (!source.has_record) advance(source);
}

uint64_t PageMerger::complete_until(uint32_t index) const {
  if (index >= sources_.size()) return UINT64_MAX;
  const Source& source = sources_[index];
  return source.pages.empty() ? source.last_ts : PageReader(source.pages.back(), source.layout).timestamp();
}

void PageMerger::advance(Source& source) {
  while (!(source.is_in_page && source.reader.next())) {
    if (source.is_in_page) {
      undecodable_ += source.reader.damaged() ? 1 : 0;
      spare_pages_.push_back(std::move(source.pages.front()));
      source.pages.pop_front();
    }
    source.has_record = source.is_in_page = !source.pages.empty();
    if (!source.is_in_page) return;
    source.reader = PageReader(source.pages.front(), source.layout);
    if (source.reader.follows_loss())
      source.loss = Loss{source.cpu, source.reader.lost_count(), source.last_ts, source.reader.timestamp()};
  }
}

void PageMerger::deliver_next(Source& source) {
  if (source.loss) {
    source.loss->from_ns = std::max(source.loss->from_ns, delivered_until_);
    source.loss->until_ns = source.reader.timestamp();
    if (source.sink != dropped_for_) source.sink->on_loss(*source.loss);
    source.loss.reset();
    return;
  }
  Event event{.ts_ns = source.reader.timestamp(), .cpu = source.cpu};
  source.last_ts = delivered_until_ = event.ts_ns;
  if (source.sink == dropped_for_) {
    ++dropped_;
  } else if (formats_.decode(source.reader.record(), event)) {
    source.sink->on_event(event);
  } else {
    ++undecodable_;
  }
  advance(source);
}

void PageMerger::deliver_until(uint64_t ts_ns, const std::function<void()>& now_and_then) {
  constexpr uint32_t kEventsBetweenCalls = 32;
  uint32_t delivered = 0;
  const auto is_due = [&](const Source& source) { return source.has_record && source.next_ts() <= ts_ns; };
  heap_.clear();
  for (uint32_t index = 0; index < sources_.size(); ++index) {
    if (is_due(sources_[index])) heap_.emplace_back(sources_[index].next_ts(), index);
  }
  std::make_heap(heap_.begin(), heap_.end(), std::greater<>());

  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
    const uint32_t index = heap_.back().second;
    heap_.pop_back();
    // A CPU's events come in runs, so the heap is touched only when another CPU is next.
    Source& source = sources_[index];
    do {
      deliver_next(source);
      if (++delivered % kEventsBetweenCalls == 0 && now_and_then) now_and_then();
    } while (is_due(source) && (heap_.empty() || std::pair(source.next_ts(), index) < heap_.front()));
    if (!is_due(source)) continue;
    heap_.emplace_back(source.next_ts(), index);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }
}

}  // namespace zond
