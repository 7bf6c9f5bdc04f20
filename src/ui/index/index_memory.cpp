#include "ui/index/index_memory.h"

#include <utility>

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kIndexBlockSize = kMebibyte;

}  // namespace

IndexMemory::IndexMemory() : job_([this] { next_block_ = std::make_unique<char[]>(kIndexBlockSize); }) { job_.start(); }

void* IndexMemory::do_allocate(size_t bytes, size_t alignment) {
  if (bytes > kIndexBlockSize / 2) return blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  Room& room = bytes > kIndexBlockSize / 16 ? for_large_parts_ : for_small_parts_;
  while (std::align(alignment, bytes, room.start, room.size) == nullptr) {
    job_.wait();
    room = {blocks_.emplace_back(std::move(next_block_)).get(), kIndexBlockSize};
    job_.start();
  }
  room.size -= bytes;
  return std::exchange(room.start, static_cast<char*>(room.start) + bytes);
}

}  // namespace zond
