#pragma once

#include <memory>
#include <memory_resource>
#include <vector>

#include "base/job.h"

namespace zond {

// Memory that is only given back all at once. An index takes hundreds of megabytes, whose page faults would be a
// quarter of its time, so another thread touches each block before it is needed.
class IndexMemory final : public std::pmr::memory_resource {
 public:
  IndexMemory();

 private:
  struct Room {
    void* start = nullptr;
    size_t size = 0;
  };

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* /*block*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::vector<std::unique_ptr<char[]>> blocks_;
  // Apart, because a few small parts would keep a last large one out of each block.
  Room for_small_parts_;
  Room for_large_parts_;
  std::unique_ptr<char[]> next_block_;  // the job's
  Job job_;
};

}  // namespace zond
