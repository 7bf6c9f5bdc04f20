#include "recording/dat/dat_pages.h"

#include "recording/dat/dat_format.h"

namespace zond::dat {
namespace {

constexpr uint64_t kPlainBlockSize = 32 * kKibibyte;
constexpr size_t kChunkHeaderSize = 8;

std::optional<Block> chunk_at(const PagedFile& parts, uint64_t offset) {
  const std::string header = parts.file.read_some(offset, kChunkHeaderSize);
  if (header.size() != kChunkHeaderSize) return std::nullopt;
  const bool swap = needs_swap(parts.info.layout.big_endian);
  const Block block{offset + kChunkHeaderSize, load<uint32_t>(header.data(), swap), load<uint32_t>(&header[4], swap)};
  const bool is_sane = block.stored_size != 0 && block.stored_size <= parts.file.size() - block.offset &&
                       block.size != 0 && block.size <= kLargestChunk && block.stored_size <= 2 * kLargestChunk;
  return is_sane ? std::optional(block) : std::nullopt;
}

// After a corrupt chunk header, the next chunk is recognised by the magic number of its zstd frame.
std::optional<Block> next_zstd_chunk(const PagedFile& parts, uint64_t bad_offset, uint64_t end) {
  constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
  const uint64_t start = bad_offset + kChunkHeaderSize + 1;
  const std::string bytes = parts.file.read_some(start, std::min(end - std::min(end, start), kMebibyte));
  for (size_t at = bytes.find(kZstdMagic); at != bytes.npos; at = bytes.find(kZstdMagic, at + 1)) {
    if (const std::optional<Block> block = chunk_at(parts, start + at - kChunkHeaderSize)) return block;
  }
  return std::nullopt;
}

uint64_t find_chunks(PagedFile& parts, PageStream& stream, uint64_t offset, uint64_t end) {
  Reader reader(parts.file, offset, parts.info.layout.big_endian);
  auto count = reader.number<uint32_t>();
  for (offset = reader.offset(); count > 0; --count) {
    std::optional<Block> block = chunk_at(parts, offset);
    if (!block) {
      parts.note_damage(
          Damage("the data of CPU " + std::to_string(stream.cpu) + " is cut off or corrupt", offset).what());
      stream.blocks.push_back({offset, 0, 1});  // It cannot be read, and so becomes a gap.
      if (stream.compression == Compression::zstd && --count > 0) block = next_zstd_chunk(parts, offset, end);
      if (!block) return parts.file.size();
    }
    stream.blocks.push_back(*block);
    offset = block->offset + block->stored_size;
  }
  return offset;
}

uint64_t find_plain_blocks(PagedFile& parts, PageStream& stream, uint64_t offset, uint64_t end) {
  const uint64_t step = std::max<uint64_t>(kPlainBlockSize / stream.page_size, 1) * stream.page_size;
  for (; offset < end; offset += step) {
    const auto size = static_cast<uint32_t>(std::min(step, end - offset));
    stream.blocks.push_back({offset, size, size});
  }
  return std::min(end, parts.file.size());
}

// Without compression, the next CPU's data starts where time goes back.
uint64_t end_of_plain_stream(const PagedFile& parts, uint64_t offset, uint64_t end, uint32_t page_size) {
  for (uint64_t last = 0; offset < end; offset += page_size) {
    const std::string bytes = parts.file.read_some(offset, page_size);
    PageReader page(bytes, parts.info.layout);
    if (page.timestamp() < last) return offset;
    while (page.next()) last = page.timestamp();
  }
  return end;
}

}  // namespace

uint64_t add_stream(PagedFile& parts, PageStream stream, uint64_t offset, uint64_t size) {
  constexpr size_t kMostStreams = 4 * kMaxCpus;
  if (size == 0) return offset;
  if (stream.cpu >= kMaxCpus || parts.streams.size() == kMostStreams) throw Damage("there are too many CPUs", offset);
  if (stream.page_size < 64 || stream.page_size > kLargestChunk) throw Damage("the page size is absurd", offset);
  // Streams that overlap would make the work and the index grow beyond the file's size.
  if (parts.indexed_bytes > parts.file.size()) throw Damage("the data of two CPUs overlaps", offset);

  const uint64_t available = parts.file.size() - std::min(offset, parts.file.size());
  if (size > available) {
    parts.note_damage(
        Damage("the data of CPU " + std::to_string(stream.cpu) + " is cut off", parts.file.size()).what());
  }
  if (available < 4) return parts.file.size();
  const auto find = stream.compression == Compression::none ? find_plain_blocks : find_chunks;
  const uint64_t end = find(parts, stream, offset, offset + std::min(size, available));
  for (const Block& block : stream.blocks) parts.indexed_bytes += block.stored_size;
  if (!stream.blocks.empty()) parts.streams.push_back(std::move(stream));
  return end;
}

void recover_streams(PagedFile& parts, const PageStream& model, uint64_t start, uint64_t end,
                     const std::vector<uint32_t>& cpus) {
  PageStream stream = model;
  for (size_t i = 0;; ++i) {
    start = (start + model.page_size - 1) / model.page_size * model.page_size;
    if (start >= end) return;
    stream.cpu = i < cpus.size() ? cpus[i] : i == 0 ? 0 : stream.cpu + 1;
    const bool is_plain = model.compression == Compression::none;
    const uint64_t stream_end = is_plain ? end_of_plain_stream(parts, start, end, model.page_size) : end;
    start = add_stream(parts, stream, start, stream_end - start);
  }
}

}  // namespace zond::dat
