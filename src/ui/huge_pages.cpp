#include "ui/huge_pages.h"

#include <sys/mman.h>

#include "base/units.h"

namespace zond {
namespace {

class HugePages final : public std::pmr::memory_resource {
  static constexpr size_t kHugePage = 2 * kMebibyte;

  static size_t alignment_for(size_t bytes, size_t least) { return bytes >= kHugePage ? kHugePage : least; }

  void* do_allocate(size_t bytes, size_t alignment) override {
    void* block = std::pmr::new_delete_resource()->allocate(bytes, alignment_for(bytes, alignment));
    if (bytes >= kHugePage) ::madvise(block, bytes, MADV_HUGEPAGE);  // Only advice: small pages work too.
    return block;
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment_for(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

std::pmr::memory_resource* huge_pages() {
  static HugePages resource;
  return &resource;
}

}  // namespace zond
