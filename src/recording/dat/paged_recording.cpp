#include "recording/dat/paged_recording.h"

#include <algorithm>
#include <deque>

#include "recording/dat/dat_format.h"
#include "recording/dat/stream_cursor.h"

namespace zond {
namespace {

constexpr uint64_t kReadAheadInAll = 8 * kMebibyte;
constexpr uint64_t kLongestReadAhead = 256 * kKibibyte;  // More only pushes the analyses' tables out of the cache.
constexpr size_t kEventsAtATime = 128;
constexpr uint64_t kMostChunkMemory = 1024 * kMebibyte;

// The cursors that have a record, with the earliest on top. Ties go to the stream that comes first in the file.
class CursorHeap {
 public:
  struct Entry {
    uint64_t ts_ns;
    size_t rank;
    StreamCursor* cursor;

    bool operator<(const Entry& other) const { return ts_ns != other.ts_ns ? ts_ns < other.ts_ns : rank < other.rank; }
  };

  explicit CursorHeap(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::sort(entries_.begin(), entries_.end());
  }

  bool empty() const { return entries_.empty(); }
  StreamCursor& top() const { return *entries_.front().cursor; }

  [[gnu::always_inline]] void advance_top() {
    if (top().next()) [[likely]] {
      entries_.front().ts_ns = top().ts_ns();
    } else {
      entries_.front() = entries_.back();
      entries_.pop_back();
    }
    for (size_t at = 0, child = 1; child < entries_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < entries_.size() && entries_[child + 1] < entries_[child]) ++child;
      if (entries_[at] < entries_[child]) break;
      std::swap(entries_[at], entries_[child]);
    }
  }

 private:
  std::vector<Entry> entries_;
};

class PagedRecording final : public Recording {
 public:
  explicit PagedRecording(PagedFile parts)
      : file_(std::move(parts.file)),
        streams_(std::move(parts.streams)),
        clock_(parts.clock),
        damage_(std::move(parts.damage)),
        load_symbols_(std::move(parts.load_symbols)) {
    info_ = std::move(parts.info);
    facts_ = std::move(parts.facts);
    facts_.file_size = file_.size();
    facts_.is_binary = true;
    std::erase_if(streams_, [](const PageStream& stream) { return stream.blocks.empty(); });
    uint64_t chunk_memory = 0;
    for (const PageStream& stream : streams_) {
      info_.cpu_count = std::max(info_.cpu_count, stream.cpu + 1);
      const auto by_size = [](const Block& a, const Block& b) { return a.size < b.size; };
      chunk_memory += 2 * uint64_t{std::ranges::max_element(stream.blocks, by_size)->size};
    }
    if (chunk_memory > kMostChunkMemory) throw Error("its chunks are so large that reading would take over 1 GiB");
  }

  ReadResult read(EventSink& sink, const TimeRange& range) const override {
    const uint64_t read_ahead = std::min(kReadAheadInAll / std::max<size_t>(streams_.size(), 1), kLongestReadAhead);
    Reading reading{file_, clock_, info_, skipped_formats_, range, read_ahead, &sink, {.damage = damage_}};
    std::deque<StreamCursor> cursors;
    for (const PageStream& stream : streams_)
      cursors.emplace_back(reading, stream, block_before(stream, range.from_ns));
    std::vector<CursorHeap::Entry> entries;
    for (StreamCursor& cursor : cursors) {
      bool has_record = cursor.next();
      while (has_record && cursor.ts_ns() < range.from_ns) has_record = cursor.next();
      if (has_record) entries.push_back({cursor.ts_ns(), entries.size(), &cursor});
    }
    merge(CursorHeap(std::move(entries)), reading);

    TraceTotals& totals = reading.result.totals;
    if (range.is_everything()) totals.lost = std::max(totals.lost, facts_.totals.lost);
    totals.missed = facts_.totals.missed;
    totals.unparsed += facts_.totals.unparsed;
    if (reading.result.damage.empty()) reading.result.damage = damage_;
    sink.on_end();
    return reading.result;
  }

  void load_symbols() override {
    try {
      if (load_symbols_) std::exchange(load_symbols_, nullptr)(file_, info_);
    } catch (const dat::Damage& damage) {
      if (damage_.empty()) damage_ = damage.what();
    }
  }

  std::optional<TimeRange> span() const override {
    TimeRange span{UINT64_MAX, 0};
    const std::vector<bool> none_skipped;
    Reading reading{file_, clock_, info_, none_skipped};
    for (const PageStream& stream : streams_) {
      StreamCursor first(reading, stream, 0);
      if (!first.next()) continue;
      span.from_ns = std::min(span.from_ns, first.ts_ns());
      // The last blocks may hold no events, or be damaged.
      for (size_t back = 1, found = 0; found == 0 && back < 2 * stream.blocks.size(); back *= 2) {
        StreamCursor last(reading, stream, stream.blocks.size() - std::min(back, stream.blocks.size()));
        for (; last.next(); ++found) span.to_ns = std::max(span.to_ns, last.ts_ns());
      }
    }
    return span.from_ns <= span.to_ns ? std::optional(span) : std::nullopt;
  }

 private:
  // The last block that starts before the time. A block that cannot be read counts as late, so nothing is skipped.
  size_t block_before(const PageStream& stream, uint64_t ts_ns) const {
    if (ts_ns == 0) return 0;
    TextBuffer pages;
    const auto later = std::partition_point(stream.blocks.begin() + 1, stream.blocks.end(), [&](const Block& block) {
      pages.clear();
      return read_block(file_, block, stream.compression, pages) &&
             clock_.apply(PageReader(pages.view(), info_.layout).timestamp(), stream.cpu) < ts_ns;
    });
    return later - stream.blocks.begin() - 1;
  }

  void merge(CursorHeap heap, Reading& reading) const {
    EventSink& sink = *reading.sink;
    const uint64_t to_ns = reading.range.to_ns;
    const auto is_in_range = [&](const auto& note) { return note.ts_ns >= reading.range.from_ns; };
    auto change = std::ranges::find_if(facts_.task_changes, is_in_range);
    auto task_end = std::ranges::find_if(facts_.task_ends, is_in_range);
    const auto tell_of_tasks = [&](uint64_t until_ns) {
      while (change != facts_.task_changes.end() && change->ts_ns <= until_ns) sink.on_task_change(*change++);
      while (task_end != facts_.task_ends.end() && task_end->ts_ns <= until_ns) sink.on_task_end(task_end++->tid);
    };
    const auto next_note_ns = [&] {
      return std::min(change != facts_.task_changes.end() ? change->ts_ns : UINT64_MAX,
                      task_end != facts_.task_ends.end() ? task_end->ts_ns : UINT64_MAX);
    };
    std::array<Event, kEventsAtATime> events;
    while (!heap.empty() && heap.top().ts_ns() <= to_ns) {
      if (heap.top().ts_ns() > 0) tell_of_tasks(heap.top().ts_ns() - 1);
      const uint64_t until_ns = std::min(to_ns, next_note_ns());
      Event* end = events.data();
      for (;; heap.advance_top()) {
        const StreamCursor& cursor = heap.top();
        end->ts_ns = cursor.ts_ns();
        end->cpu = cursor.stream().cpu;
        end->instance = cursor.stream().instance;
        if (info_.formats.decode(cursor.record(), *end)) [[likely]] {
          ++end;
        } else {
          ++reading.result.totals.unparsed;
        }
        if (end == events.data() + events.size() || !cursor.has_next_by(until_ns)) break;
      }
      sink.on_events({events.data(), end});
      heap.advance_top();
    }
    tell_of_tasks(to_ns);
  }

  InputFile file_;
  std::vector<PageStream> streams_;
  ClockCorrection clock_;
  std::string damage_;
  std::function<void(const InputFile&, TraceInfo&)> load_symbols_;
};

}  // namespace

std::unique_ptr<Recording> make_paged_recording(PagedFile parts) {
  return std::make_unique<PagedRecording>(std::move(parts));
}

}  // namespace zond
