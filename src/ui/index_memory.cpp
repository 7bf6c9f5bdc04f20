#include "ui/index_memory.h"

#include <utility>

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kIndexBlockSize = kMebibyte;

}  // namespace

IndexMemory::IndexMemory() : job_([this] { next_block_ = std::make_unique<char[]>(kIndexBlockSize); }) { job_.start(); }

void* IndexMemory::do_allocate(size_t bytes, size_t alignment) {
  if (bytes > kIndexBlockSize / 2) return blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  while (std::align(alignment, bytes, free_, room_) == nullptr) {
    job_.wait();
    free_ = blocks_.emplace_back(std::move(next_block_)).get();
    room_ = kIndexBlockSize;
    job_.start();
  }
  room_ -= bytes;
  return std::exchange(free_, static_cast<char*>(free_) + bytes);
}

}  // namespace zond
