#include "recording/spool.h"

#include "recording/dat/dat_sections.h"
#include "recording/dat/notes.h"

namespace zond {
namespace {

constexpr std::string_view kSpoolVersion = "1\n";
constexpr size_t kFrameHeaderSize = 12;

PageLayout read_spool_header(dat::Reader& reader) {
  reader.skip(kSpoolMagic.size());
  if (reader.bytes(kSpoolVersion.size()) != kSpoolVersion) throw Error("a later zond wrote it");
  PageLayout layout;
  layout.big_endian = reader.number<uint8_t>() != 0;
  layout.long_size = reader.number<uint8_t>() == 4 ? 4 : 8;
  layout.data_offset = reader.number<uint16_t>();
  layout.page_size = reader.number<uint32_t>();
  if (layout.data_offset < 8 + layout.long_size || layout.page_size < layout.data_offset + 64 ||
      layout.page_size > kLargestChunk) {
    throw dat::Damage("the page size is absurd", reader.offset());
  }
  return layout;
}

void read_spool_frame(dat::Reader& reader, Spool& spool) {
  PagedFile& parts = spool.parts;
  const uint64_t offset = reader.offset();
  const std::string header_bytes = reader.bytes(kFrameHeaderSize);
  dat::Reader header(header_bytes, offset, false);
  const auto id = static_cast<dat::Id>(header.number<uint16_t>());
  const uint32_t cpu = header.number<uint16_t>();
  const Block block{reader.offset(), header.number<uint32_t>(), header.number<uint32_t>()};
  reader.skip(block.stored_size);

  TextBuffer notes;
  if (id == dat::kBuffer && cpu < kMaxCpus && block.size != 0 && block.size <= kLargestChunk) {
    while (parts.streams.size() <= cpu) {
      parts.streams.push_back(
          {static_cast<uint32_t>(parts.streams.size()), 0, parts.info.layout.page_size, Compression::zstd});
    }
    parts.streams[cpu].blocks.push_back(block);
  } else if (id == dat::kZondNotes && spool.notes.size() + block.size <= kLargestSection &&
             read_block(parts.file, block, Compression::zstd, notes)) {
    spool.notes += notes.view();
  } else if (id >= dat::kHeaderInfo && id <= dat::kCmdlines) {
    spool.sections[id] = block;
  } else {
    throw dat::Damage("a frame is corrupt", offset);
  }
}

}  // namespace

std::string spool_header(const PageLayout& layout) {
  dat::Writer header(false);
  header.bytes(kSpoolMagic).bytes(kSpoolVersion).number<uint8_t>(layout.big_endian).number<uint8_t>(layout.long_size);
  return header.number<uint16_t>(layout.data_offset).number<uint32_t>(layout.page_size).content();
}

void append_spool_frame(TextBuffer& out, dat::Id id, uint32_t cpu, ByteView content) {
  TextBuffer stored;
  compress_zstd(content, stored);
  dat::Writer header(false);
  header.number<uint16_t>(id).number<uint16_t>(cpu).number<uint32_t>(stored.size()).number<uint32_t>(content.size());
  out.put(header.content());
  out.put(stored.view());
}

Spool::Spool(InputFile file) : parts{std::move(file)} {
  dat::Reader reader(parts.file, 0, false);
  try {
    parts.info.layout = read_spool_header(reader);
    try {
      while (reader.left() > 0) read_spool_frame(reader, *this);
    } catch (const dat::Damage& damage) {
      parts.note_damage(damage.what());
    }
  } catch (const Error& error) {
    throw Error("cannot read " + parts.file.name() + ": " + error.what());
  }
  if (notes.empty())
    throw Error(parts.file.name() + " is an unfinished recording that is cut off before its first event");
}

std::unique_ptr<Recording> open_spool(InputFile file) {
  Spool spool(std::move(file));
  PagedFile& parts = spool.parts;
  for (const auto& [id, block] : spool.sections) {
    try {
      TextBuffer content;
      if (!read_block(parts.file, block, Compression::zstd, content))
        throw dat::Damage("a frame is corrupt", block.offset);
      dat::Reader reader(content.view(), block.offset, parts.info.layout.big_endian);
      dat::decode_section(id, reader, parts.info);
    } catch (const dat::Damage& damage) {
      parts.note_damage(damage.what());
    }
  }
  apply_notes(spool.notes, parts.info, parts.facts);
  parts.facts.format = "unfinished zond recording";
  parts.facts.is_spool = true;
  return make_paged_recording(std::move(parts));
}

}  // namespace zond
