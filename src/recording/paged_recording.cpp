#include "recording/paged_recording.h"

#include <algorithm>
#include <deque>

#include "base/job.h"
#include "recording/dat_format.h"

namespace zond {
namespace {

constexpr uint64_t kReadAheadInAll = 8 * kMebibyte;
constexpr uint64_t kLongestReadAhead = 256 * kKibibyte;
constexpr uint64_t kMostChunkMemory = 1024 * kMebibyte;

// What the cursors of one reading share.
struct Reading {
  const InputFile& file;
  const ClockCorrection& clock;
  PageLayout layout;
  TimeRange range;
  uint64_t read_ahead = 0;
  EventSink* sink = nullptr;
  ReadResult result;
};

// Walks the records of one stream, while another thread reads and unpacks the blocks that come next.
class StreamCursor {
 public:
  StreamCursor(Reading& reading, const PageStream& stream, size_t first_block)
      : reading_(reading), stream_(stream), next_block_(first_block), job_([this] { load_ahead(); }) {
    job_.start();
  }

  const PageStream& stream() const { return stream_; }
  uint64_t ts_ns() const { return ts_ns_; }
  ByteView record() const { return page_.record(); }

  bool next() {
    while (!page_.next()) {
      if (!next_page()) return false;
    }
    ts_ns_ = reading_.clock.apply(page_.timestamp());
    return true;
  }

 private:
  // Consecutive blocks, unpacked. A bad block ends a batch.
  struct Batch {
    TextBuffer pages;
    size_t first_block = 0;
    const Block* bad_block = nullptr;
  };

  void load_ahead() {
    ahead_.pages.clear();
    ahead_.first_block = next_block_;
    ahead_.bad_block = nullptr;
    while (next_block_ < stream_.blocks.size() && ahead_.bad_block == nullptr) {
      const Block& block = stream_.blocks[next_block_++];
      if (!read_block(reading_.file, block, stream_.compression, ahead_.pages)) ahead_.bad_block = &block;
      if (ahead_.pages.size() + block.size > reading_.read_ahead || block.size % stream_.page_size != 0) break;
    }
  }

  bool next_page() {
    if (page_.damaged()) report_damage("a page is cut off or corrupt", offset_of_page());
    page_ = {};
    while (unread_.empty()) {
      if (batch_.bad_block != nullptr) report_damage("a block is cut off or corrupt", batch_.bad_block->offset);
      job_.wait();
      std::swap(batch_, ahead_);
      if (batch_.first_block == stream_.blocks.size()) return false;
      unread_ = batch_.pages.view();
      job_.start();
    }
    page_start_ = unread_.data() - batch_.pages.view().data();
    page_ = PageReader(unread_.substr(0, stream_.page_size), reading_.layout);
    unread_.remove_prefix(std::min<size_t>(stream_.page_size, unread_.size()));
    if (page_.follows_loss() && !page_.damaged()) {
      report_gap(page_.lost_count(), reading_.clock.apply(page_.timestamp()));
    }
    return true;
  }

  // In a compressed stream, that of the page's block.
  uint64_t offset_of_page() const {
    size_t block = batch_.first_block;
    uint64_t within = page_start_;
    while (within >= stream_.blocks[block].size) within -= stream_.blocks[block++].size;
    return stream_.blocks[block].offset + (stream_.compression == Compression::none ? within : 0);
  }

  // It is a gap too, so that no analysis pairs events across it.
  void report_damage(const std::string& what, uint64_t offset) {
    if (reading_.result.damage.empty()) reading_.result.damage = dat::Damage(what, offset).what();
    report_gap(std::nullopt, ts_ns_);
  }

  void report_gap(std::optional<uint64_t> count, uint64_t until_ns) {
    if (reading_.sink == nullptr || until_ns < reading_.range.from_ns) return;
    reading_.result.totals.lost += count.value_or(0);
    reading_.sink->on_loss({.cpu = stream_.cpu, .count = count, .from_ns = ts_ns_, .until_ns = until_ns});
  }

  Reading& reading_;
  const PageStream& stream_;
  PageReader page_;
  uint64_t ts_ns_ = 0;
  ByteView unread_;
  size_t page_start_ = 0;
  Batch batch_;
  Batch ahead_;  // the job's, as next_block_ is
  size_t next_block_;
  Job job_;
};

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

  void advance_top() {
    if (top().next()) {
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
        damage_(std::move(parts.damage)) {
    info_ = std::move(parts.info);
    facts_ = std::move(parts.facts);
    facts_.file_size = file_.size();
    facts_.is_binary = true;
    std::erase_if(streams_, [](const PageStream& stream) { return stream.blocks.empty(); });
    uint64_t chunk_memory = 0;
    for (const PageStream& stream : streams_) {
      info_.cpu_count = std::max(info_.cpu_count, stream.cpu + 1);
      const auto by_size = [](const Block& a, const Block& b) { return a.size < b.size; };
      chunk_memory += 2 * uint64_t{std::max_element(stream.blocks.begin(), stream.blocks.end(), by_size)->size};
    }
    if (chunk_memory > kMostChunkMemory) throw Error("its chunks are so large that reading would take over 1 GiB");
  }

  ReadResult read(EventSink& sink, const TimeRange& range) const override {
    const uint64_t read_ahead = std::min(kReadAheadInAll / std::max<size_t>(streams_.size(), 1), kLongestReadAhead);
    Reading reading{file_, clock_, info_.layout, range, read_ahead, &sink, {.damage = damage_}};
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
    sink.on_end();
    return reading.result;
  }

  std::optional<TimeRange> span() const override {
    TimeRange span{UINT64_MAX, 0};
    Reading reading{file_, clock_, info_.layout};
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
             clock_.apply(PageReader(pages.view(), info_.layout).timestamp()) < ts_ns;
    });
    return later - stream.blocks.begin() - 1;
  }

  void merge(CursorHeap heap, Reading& reading) const {
    EventSink& sink = *reading.sink;
    const uint64_t to_ns = reading.range.to_ns;
    auto task_end = std::find_if(facts_.task_ends.begin(), facts_.task_ends.end(),
                                 [&](const TaskEnd& end) { return end.ts_ns >= reading.range.from_ns; });
    Event event;
    for (; !heap.empty() && heap.top().ts_ns() <= to_ns; heap.advance_top()) {
      const StreamCursor& cursor = heap.top();
      event.ts_ns = cursor.ts_ns();
      event.cpu = cursor.stream().cpu;
      event.instance = cursor.stream().instance;
      while (task_end != facts_.task_ends.end() && task_end->ts_ns < event.ts_ns) sink.on_task_end(task_end++->tid);
      if (info_.formats.decode(cursor.record(), event)) [[likely]] {
        sink.on_event(event);
      } else {
        ++reading.result.totals.unparsed;
      }
    }
    while (task_end != facts_.task_ends.end() && task_end->ts_ns <= to_ns) sink.on_task_end(task_end++->tid);
  }

  InputFile file_;
  std::vector<PageStream> streams_;
  ClockCorrection clock_;
  std::string damage_;
};

}  // namespace

std::unique_ptr<Recording> make_paged_recording(PagedFile parts) {
  return std::make_unique<PagedRecording>(std::move(parts));
}

}  // namespace zond
