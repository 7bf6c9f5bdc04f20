#include "agent/capture/page_pump.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

namespace zond::agent {
namespace {

constexpr size_t kMostPagesInOneRead = 64;

// The page's header and events, and the count of lost events that may follow them.
size_t used_size(const char* page, const wire::PageSource& shape) {
  const uint64_t events = load_unsigned(page + 8, shape.commit_size, false) & ((1U << 30) - 1);
  return std::min<uint64_t>(shape.data_offset + events + shape.commit_size, shape.page_size);
}

}  // namespace

void allow_many_files() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

PagePump::PagePump(const std::vector<wire::PageSource>& sources, const wire::Sampling& sampling, BpfObjects& bpf)
    : share_(std::clamp<size_t>(kMebibyte / std::max<size_t>(sources.size(), 1), 32 * kKibibyte, 256 * kKibibyte)) {
  allow_many_files();
  for (const wire::PageSource& shape : sources) {
    if (shape.ring) {
      sources_.push_back({.shape = shape, .ring = bpf.open_ring(*shape.ring)});
      descriptors_.push_back({.fd = sources_.back().ring->descriptor(), .events = POLLIN});
      continue;
    }
    Fd file(::open(shape.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!file && errno != ENODEV) throw SystemError("cannot open " + shape.path, errno);
    // A CPU that has never been online has no buffer, and polling it fails at once.
    pollfd descriptor{.fd = file.get(), .events = POLLIN};
    ::poll(&descriptor, 1, 0);
    if (file && !shape.is_held && (descriptor.revents & POLLERR) == 0) descriptors_.push_back(descriptor);
    scratch_.resize(std::max(scratch_.size(), share_ + shape.page_size));
    sources_.push_back({shape, std::move(file)});
  }
  perf_events_ = std::make_unique<PerfEvents>(sampling);
  for (const PerfRing& ring : perf_events_->rings())
    descriptors_.push_back({.fd = ring.descriptor(), .events = POLLIN});
}

void PagePump::finish() {
  perf_events_->stop();
  for (Source& source : sources_) source.shape.is_held = false;
}

bool PagePump::move_samples(PerfRing& ring, uint32_t index, Link& link) {
  const bool caught_up = ring.take(samples_, 4 * share_);
  if (!samples_.empty()) link.send(wire::Pages{index, {samples_}});
  return caught_up;
}

// Returns whether it caught up with the writer.
bool PagePump::move_pages(uint32_t index, Link& link) {
  const Source& source = sources_[index];
  if (source.shape.is_held) return true;
  if (source.ring) return move_samples(*source.ring, index, link);
  const size_t page_size = source.shape.page_size;
  pages_.source = index;
  pages_.pages.clear();

  // Reading can itself cause events, so the buffer may never be empty. Pages that come half full show the same.
  size_t short_pages_in_a_row = 0;
  bool caught_up = false;
  for (size_t filled = 0, batch = 1; !caught_up && filled < share_;) {
    // The kernel gives one page for each read, or for each piece of a readv.
    iovec pieces[kMostPagesInOneRead];
    batch = std::min({batch, kMostPagesInOneRead, (scratch_.size() - filled) / page_size});
    for (size_t i = 0; i < batch; ++i) pieces[i] = {scratch_.data() + filled + i * page_size, page_size};
    const size_t count = std::max<ssize_t>(::readv(source.file.get(), pieces, static_cast<int>(batch)), 0) / page_size;
    for (size_t i = 0; i < count; ++i, filled += page_size) {
      const char* page = scratch_.data() + filled;
      pages_.pages.emplace_back(page, used_size(page, source.shape));
      short_pages_in_a_row = pages_.pages.back().size() < page_size / 2 ? short_pages_in_a_row + 1 : 0;
    }
    caught_up = count < batch || short_pages_in_a_row >= 3;
    batch = short_pages_in_a_row > 0 ? 1 : 4 * batch;
  }
  if (!pages_.pages.empty()) link.send(pages_);
  return caught_up;
}

bool PagePump::run_round(Link& link) {
  wire::Round round{.ts_ns = monotonic_ns()};
  for (uint32_t index = 0; index < sources_.size() + perf_events_->rings().size(); ++index) {
    const bool caught_up = index < sources_.size()
                               ? move_pages(index, link)
                               : move_samples(perf_events_->rings()[index - sources_.size()], index, link);
    if (!caught_up) round.behind.push_back(index);
  }
  link.send(round);
  return !round.behind.empty();
}

}  // namespace zond::agent
