#include "decode/page.h"

#include "base/error.h"
#include "base/units.h"
#include "decode/event_format.h"

namespace zond {

PageLayout PageLayout::parse(std::string_view header_page, bool big_endian) {
  constexpr uint64_t kLargestPage = 16 * kMebibyte;
  const std::vector<Field> fields = parse_fields(header_page, {.big_endian = big_endian});
  const Field* commit = find_field(fields, "commit");
  const Field* data = find_field(fields, "data");
  if (commit == nullptr || data == nullptr || (commit->size != 4 && commit->size != 8) || commit->offset != 8 ||
      data->offset < 8 + commit->size || data->size < 64 || uint64_t{data->offset} + data->size > kLargestPage) {
    throw Error("the description of the ring buffer's pages (header_page) cannot be understood");
  }
  return {big_endian, commit->size, data->offset, data->offset + data->size};
}

PageReader::PageReader(ByteView page, const PageLayout& layout) : big_endian_(layout.big_endian) {
  if (page.size() < layout.data_offset) {
    damaged_ = true;
    return;
  }
  const bool swap = needs_swap(big_endian_);
  timestamp_ = load<uint64_t>(page.data(), swap);
  const uint64_t commit = load_unsigned(page.data() + 8, layout.long_size, swap);
  const size_t room = page.size() - layout.data_offset;
  const size_t used = commit & (ring::kLostCountStored - 1);
  damaged_ = used > room;
  at_ = page.data() + layout.data_offset;
  end_ = at_ + std::min(used, room);

  follows_loss_ = (commit & ring::kEventsLost) != 0;
  if (follows_loss_ && (commit & ring::kLostCountStored) != 0 && used + layout.long_size <= room)
    lost_count_ = load_unsigned(end_, layout.long_size, swap);
}

}  // namespace zond
