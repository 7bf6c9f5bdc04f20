#include "ui/index/spill_file.h"

#include "base/error.h"

namespace zond {
namespace {

constexpr const char* kSpillName = "the page's index";

}  // namespace

Block SpillFile::append(ByteView bytes) {
  const size_t start = pending_.size();
  compression_ == Compression::none ? pending_.put(bytes) : compress_zstd(bytes, pending_);
  const Block block{written_ + start, static_cast<uint32_t>(pending_.size() - start),
                    static_cast<uint32_t>(bytes.size())};
  if (pending_.size() < kMebibyte) return block;
  if (!writing_) writing_.emplace();
  writing_->append(pending_.view());
  written_ += pending_.size();
  pending_.clear();
  return block;
}

void SpillFile::finish() {
  if (writing_) writing_->append(pending_.view());
  reading_.emplace(writing_ ? writing_->release() : make_memory_file(pending_.view(), kSpillName), kSpillName);
}

void SpillFile::read(const Block& block, TextBuffer& bytes) const {
  bytes.clear();
  if (!read_block(*reading_, block, compression_, bytes)) throw Error(std::string("cannot read ") + kSpillName);
}

}  // namespace zond
