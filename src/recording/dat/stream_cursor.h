#pragma once

#include <array>

#include "base/job.h"
#include "recording/dat/paged_recording.h"

namespace zond {

// What the cursors of one reading share.
struct Reading {
  const InputFile& file;
  const ClockCorrection& clock;
  const TraceInfo& info;
  const std::vector<bool>& skipped_formats;
  TimeRange range;
  uint64_t read_ahead = 0;
  EventSink* sink = nullptr;
  ReadResult result;
};

// Some consecutive blocks of a stream, unpacked, and what is in them.
struct alignas(128) PageBatch {
  struct Record {
    uint64_t ts_ns = 0;
    uint32_t offset = 0;  // in `pages`; for a gap, its index
    uint32_t size = 0;    // kGap for a gap
  };
  struct Gap {
    std::optional<uint64_t> count;
    std::string damage;  // if that is its cause. It is a gap all the same, so that nothing is paired across it
  };
  static constexpr uint32_t kGap = UINT32_MAX;

  TextBuffer pages;
  std::vector<Record> records;
  std::vector<Gap> gaps;
  bool is_past_end = false;
};

// Makes a stream's batches, one after the other. This is the part of reading that other threads do.
class alignas(128) BatchLoader {
 public:
  BatchLoader(const Reading& reading, const PageStream& stream, size_t first_block)
      : reading_(reading), stream_(stream), next_block_(first_block) {}

  void load(PageBatch& batch);

 private:
  bool index_page(PageBatch& batch, size_t offset);
  bool is_skipped(ByteView record);

  const Reading& reading_;
  const PageStream& stream_;
  size_t next_block_;
  std::array<bool, 4> was_skipped_{};
};

// Walks the records of one stream, while another thread loads the batch that comes next.
class StreamCursor {
 public:
  StreamCursor(Reading& reading, const PageStream& stream, size_t first_block)
      : loader_(reading, stream, first_block),
        reading_(reading),
        stream_(stream),
        job_([this] { loader_.load(ahead_); }) {
    job_.start();
  }

  const PageStream& stream() const { return stream_; }
  uint64_t ts_ns() const { return ts_ns_; }
  ByteView record() const { return {batch_.pages.view().data() + next_[-1].offset, next_[-1].size}; }

  // Whether next() would come to a record of that time or before, with no gap to report, and leave all records so far
  // where they are.
  bool has_next_by(uint64_t ts_ns) const {
    return next_ != end_ && next_->size != PageBatch::kGap && next_->ts_ns <= ts_ns;
  }

  [[gnu::always_inline]] bool next() {
    if ((next_ == end_ || next_->size == PageBatch::kGap) && !reach_a_record()) [[unlikely]]
      return false;
    // Another core has written the batch, so nothing of it is in this one's cache.
    if (end_ - next_ > kPrefetched && next_[kPrefetched].size != PageBatch::kGap)
      __builtin_prefetch(batch_.pages.view().data() + next_[kPrefetched].offset);
    ts_ns_ = next_++->ts_ns;
    return true;
  }

 private:
  static constexpr ptrdiff_t kPrefetched = 12;  // records ahead

  bool reach_a_record();
  void report(const PageBatch::Gap& gap, uint64_t until_ns);

  BatchLoader loader_;
  PageBatch batch_;
  PageBatch ahead_;  // the job's, as the loader is
  Reading& reading_;
  const PageStream& stream_;
  const PageBatch::Record* next_ = nullptr;
  const PageBatch::Record* end_ = nullptr;
  uint64_t ts_ns_ = 0;
  Job job_;
};

}  // namespace zond
