#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace zond {

// A hash table for a look-up on every event: one multiplication, and most often one cache line.
template <typename T>
class AddressMap {
 public:
  // `make` gives the value the first time that an address is seen.
  template <typename Make>
  [[gnu::always_inline]] T get(uint64_t address, Make make) {
    if (const Slot& slot = slot_of(address); slot.is_used) [[likely]] {
      return slot.value;
    }
    return add(address, make());
  }

 private:
  struct Slot {
    uint64_t address = 0;
    T value{};
    bool is_used = false;
  };

  [[gnu::noinline]] T add(uint64_t address, T value) {
    if (4 * ++size_ > slots_.size()) {
      mask_ = 2 * slots_.size() - 1;
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (old.is_used) slot_of(old.address) = old;
      }
    }
    slot_of(address) = {address, value, true};
    return value;
  }

  Slot& slot_of(uint64_t address) {
    size_t at = address * 0x9e3779b97f4a7c15 >> 36 & mask_;
    while (slots_[at].is_used && slots_[at].address != address) at = (at + 1) & mask_;
    return slots_[at];
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  size_t mask_ = slots_.size() - 1;
  size_t size_ = 0;
};

}  // namespace zond
