#pragma once

#include <algorithm>
#include <vector>

#include "ui/index/spill_file.h"

namespace zond {

// A list in time order that keeps in memory only its last items, and the last one of each block before them.
template <typename Item>
class SpilledList {
 public:
  // Reads it, and keeps the block that it has read last.
  class Reader {
   public:
    Reader(const SpilledList& list, const SpillFile& file) : list_(list), file_(file) {}

    Item operator[](size_t number) {
      const size_t block = number / kBlockItems;
      if (block >= list_.blocks_.size()) return list_.tail_[number - list_.blocks_.size() * kBlockItems];
      if (number % kBlockItems == kBlockItems - 1) return list_.blocks_[block].last;
      if (std::exchange(loaded_, block) != block) file_.read(list_.blocks_[block].place, bytes_);
      return load<Item>(bytes_.view().data() + number % kBlockItems * sizeof(Item));
    }

    // The number of the first item from `first` on that is not early, or the list's size.
    size_t partition_point(size_t first, const auto& is_early) {
      const auto& blocks = list_.blocks_;
      const size_t block =
          std::partition_point(blocks.begin() + std::min(first / kBlockItems, blocks.size()), blocks.end(),
                               [&](const Stored& stored) { return is_early(stored.last); }) -
          blocks.begin();
      first = std::max(first, block * kBlockItems);
      for (size_t end = std::min(list_.size(), (block + 1) * kBlockItems); first < end;) {
        const size_t middle = (first + end) / 2;
        is_early((*this)[middle]) ? first = middle + 1 : end = middle;
      }
      return first;
    }

   private:
    const SpilledList& list_;
    const SpillFile& file_;
    size_t loaded_ = SIZE_MAX;
    TextBuffer bytes_;
  };

  size_t size() const { return blocks_.size() * kBlockItems + tail_.size(); }
  bool empty() const { return tail_.empty(); }
  Item& back() { return tail_.back(); }

  void push_back(const Item& item, SpillFile& file) {
    if (tail_.size() == kBlockItems) {
      blocks_.push_back(
          {file.append({reinterpret_cast<const char*>(tail_.data()), kBlockItems * sizeof(Item)}), back()});
      tail_.clear();
    }
    tail_.push_back(item);
  }

 private:
  static constexpr size_t kBlockItems = 256;

  struct Stored {
    Block place;
    Item last;
  };

  std::vector<Stored> blocks_;
  std::vector<Item> tail_;
};

}  // namespace zond
