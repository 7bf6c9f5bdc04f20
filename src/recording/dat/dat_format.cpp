#include "recording/dat/dat_format.h"

#include "recording/dat/compression.h"

namespace zond::dat {

std::string Reader::peek(uint64_t count) const {
  return file_ != nullptr ? file_->read_some(at_, count) : std::string(bytes_.substr(at_, count));
}

void Reader::skip(uint64_t count) {
  if (count > left()) {
    const std::string needed = std::to_string(count) + " bytes are needed";
    if (file_ == nullptr) throw Damage(needed + ", which is more than there is in the section", origin_);
    throw Damage(needed + " at offset " + std::to_string(at_) + ", but the file ends", end_);
  }
  at_ += count;
}

std::string Reader::bytes(uint64_t count) {
  if (count <= left() && count > kLargestSection) throw Damage("a size is over the limit of 256 MiB", offset());
  std::string content = count <= left() ? peek(count) : std::string();
  skip(count);
  if (content.size() != count) throw Damage("the file became shorter while it was read", offset());
  return content;
}

std::string Reader::string() {
  constexpr size_t kLongest = 1024;
  std::string text = peek(kLongest);
  const size_t end = text.find('\0');
  if (end == text.npos) throw Damage("a name has no end", offset());
  text.resize(end);
  skip(end + 1);
  return text;
}

}  // namespace zond::dat
