#include "recording/dat/stream_cursor.h"

#include "recording/dat/dat_format.h"

namespace zond {
namespace {

void add_gap(PageBatch& batch, uint64_t until_ns, PageBatch::Gap gap) {
  batch.records.push_back({until_ns, static_cast<uint32_t>(batch.gaps.size()), PageBatch::kGap});
  batch.gaps.push_back(std::move(gap));
}

}  // namespace

void BatchLoader::load(PageBatch& batch) {
  batch.pages.clear();
  batch.records.clear();
  batch.gaps.clear();
  batch.is_past_end = next_block_ == stream_.blocks.size();
  while (next_block_ < stream_.blocks.size()) {
    const Block& block = stream_.blocks[next_block_++];
    const size_t start = batch.pages.size();
    if (!read_block(reading_.file, block, stream_.compression, batch.pages))
      add_gap(batch, 0, {.damage = dat::Damage("a block is cut off or corrupt", block.offset).what()});
    for (size_t at = start; at < batch.pages.size(); at += stream_.page_size) {
      if (index_page(batch, at)) continue;
      const uint64_t offset = block.offset + (stream_.compression == Compression::none ? at - start : 0);
      add_gap(batch, 0, {.damage = dat::Damage("a page is cut off or corrupt", offset).what()});
    }
    if (batch.pages.size() + block.size > reading_.read_ahead) return;
  }
}

bool BatchLoader::index_page(PageBatch& batch, size_t offset) {
  const ByteView pages = batch.pages.view();
  const ClockCorrection& clock = reading_.clock;
  const bool skips_some = !reading_.skipped_formats.empty();
  PageReader page(pages.substr(offset, stream_.page_size), reading_.info.layout);
  if (page.follows_loss() && !page.damaged())
    add_gap(batch, clock.apply(page.timestamp(), stream_.cpu), {page.lost_count()});
  while (page.next()) {
    const ByteView record = page.record();
    if (skips_some && is_skipped(record)) continue;
    PageBatch::Record& indexed = batch.records.emplace_back();
    indexed.ts_ns = clock.apply(page.timestamp(), stream_.cpu);
    indexed.offset = record.data() - pages.data();
    indexed.size = record.size();
  }
  return !page.damaged();
}

// A stack goes with the record before it.
bool BatchLoader::is_skipped(ByteView record) {
  Event event;
  if (!reading_.info.formats.decode(record, event)) return false;
  bool& was_skipped = was_skipped_[event.context_level()];
  if (event.format->kind == EventKind::kernel_stack || event.format->kind == EventKind::user_stack) return was_skipped;
  return was_skipped = event.format->id < reading_.skipped_formats.size() && reading_.skipped_formats[event.format->id];
}

bool StreamCursor::reach_a_record() {
  for (;;) {
    for (; next_ != end_; ++next_) {
      if (next_->size != PageBatch::kGap) return true;
      report(batch_.gaps[next_->offset], std::max(next_->ts_ns, ts_ns_));
    }
    job_.wait();
    std::swap(batch_, ahead_);
    next_ = batch_.records.data();
    end_ = next_ + batch_.records.size();
    if (batch_.is_past_end) return false;
    job_.start();
  }
}

void StreamCursor::report(const PageBatch::Gap& gap, uint64_t until_ns) {
  if (reading_.result.damage.empty()) reading_.result.damage = gap.damage;
  if (reading_.sink == nullptr || until_ns < reading_.range.from_ns) return;
  reading_.result.totals.lost += gap.count.value_or(0);
  reading_.sink->on_loss({.cpu = stream_.cpu, .count = gap.count, .from_ns = ts_ns_, .until_ns = until_ns});
}

}  // namespace zond
