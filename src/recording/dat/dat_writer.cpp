#include "recording/dat/dat_writer.h"

#include <algorithm>

#include "recording/dat/dat_sections.h"
#include "recording/dat/notes.h"

namespace zond::dat {
namespace {

class DatFileWriter {
 public:
  DatFileWriter(Spool& spool, int version, int fd, const std::string& name)
      : spool_(spool), info_(spool.parts.info), streams_(spool.parts.streams), version_(version), fd_(fd), name_(name) {
    apply_notes(spool.notes, spool.parts.info, spool.parts.facts);
    if (info_.clock.empty()) spool.parts.info.clock = "local";  // Text does not say, and trace-cmd needs one.
    streams_.resize(std::max<size_t>({streams_.size(), info_.cpu_count, 1}));
  }

  void write() {
    Writer head = writer();
    head.bytes(kMagic).string(std::to_string(version_)).number<uint8_t>(info_.layout.big_endian);
    head.number<uint8_t>(info_.layout.long_size).number<uint32_t>(info_.layout.page_size);
    if (version_ == 6) {
      put_version_6_headers(head);
    } else {
      put_version_7_headers(head);
    }
    emit(head.content());
    for (const PageStream& stream : streams_) emit_stream(stream);
  }

 private:
  Writer writer() const { return Writer(info_.layout.big_endian); }

  uint64_t page_aligned(uint64_t offset) const {
    const uint64_t page_size = info_.layout.page_size;
    return (offset + page_size - 1) / page_size * page_size;
  }

  // trace-cmd leaves the count of chunks out of the size that it lists.
  uint64_t listed_size(const PageStream& stream) const {
    uint64_t size = 0;
    for (const Block& block : stream.blocks) size += version_ == 6 ? block.size : 8 + block.stored_size;
    return size;
  }

  // The offset and size of each CPU's data, if the headers end at `offset`. Returns where the data ends.
  uint64_t put_cpu_table(Writer& out, uint64_t offset) const {
    for (const PageStream& stream : streams_) {
      if (version_ == 7 && stream.blocks.empty()) continue;
      if (version_ == 7) out.number<uint32_t>(stream.cpu);
      out.number<uint64_t>(page_aligned(offset)).number<uint64_t>(listed_size(stream));
      if (!stream.blocks.empty()) offset = page_aligned(offset) + listed_size(stream) + (version_ == 7 ? 4 : 0);
    }
    return offset;
  }

  void put_common_options(Writer& out) const {
    if (!info_.release.empty())
      out.number<uint16_t>(kUname).sized<uint32_t>("Linux (none) " + info_.release + " " + info_.machine + '\0');
    out.number<uint16_t>(kTraceClock).sized<uint32_t>("[" + info_.clock + "]" + '\0');
    out.number<uint16_t>(kVersion).sized<uint32_t>(std::string(kZondAsWriter) + spool_.notes);
  }

  void put_version_6_headers(Writer& out) const {
    for (const Id id : kMetadataSections) {
      const auto found = spool_.sections.find(id);
      out.bytes(found == spool_.sections.end() ? encode_section(id, info_)
                                               : read(found->second, Compression::zstd).view());
    }
    out.number<uint32_t>(streams_.size()).bytes(kOptionsLabel);
    put_common_options(out);
    out.number<uint16_t>(kDone).bytes(kFlyrecordLabel);
    const std::string clock = "[" + info_.clock + "]";
    put_cpu_table(out, out.size() + 16 * streams_.size() + 8 + clock.size());
    out.sized<uint64_t>(clock);
  }

  // Every section is described by the one string, at offset 0.
  static void put_section_header(Writer& out, Id id, uint16_t flags, uint64_t size) {
    out.number<uint16_t>(id).number<uint16_t>(flags).number<uint32_t>(0).number<uint64_t>(size);
  }

  void put_compressed_section(Writer& out, Id id) const {
    TextBuffer stored;
    uint64_t size = 0;
    if (const auto found = spool_.sections.find(id); found != spool_.sections.end()) {
      stored = read(found->second, Compression::none);
      size = found->second.size;
    } else {
      const std::string content = id == kStrings ? std::string("zond") + '\0' : encode_section(id, info_);
      compress_zstd(content, stored);
      size = content.size();
    }
    put_section_header(out, id, kCompressedFlag, 8 + stored.size());
    out.number<uint32_t>(stored.size()).number<uint32_t>(size).bytes(stored.view());
  }

  void put_version_7_headers(Writer& out) const {
    out.string("zstd").string(zstd_version());
    const uint64_t sections_start = out.size() + 8;
    Writer sections = writer();
    Writer options = writer();
    for (const Id id : kMetadataSections) {
      options.number<uint16_t>(id).number<uint32_t>(8).number<uint64_t>(sections_start + sections.size());
      put_compressed_section(sections, id);
    }
    put_compressed_section(sections, kStrings);
    out.number<uint64_t>(sections_start + sections.size()).bytes(sections.content());

    options.number<uint16_t>(kCpuCount).number<uint32_t>(4).number<uint32_t>(streams_.size());
    put_common_options(options);
    const size_t busy = std::ranges::count_if(streams_, [](const auto& s) { return !s.blocks.empty(); });
    Writer about = writer();
    about.string("").string(info_.clock).number<uint32_t>(info_.layout.page_size).number<uint32_t>(busy);
    const uint64_t buffer_option_size = 8 + about.size() + 20 * busy;
    const uint64_t options_size = options.size() + (6 + buffer_option_size) + (6 + 8);
    const uint64_t buffer_section = out.size() + kSectionHeaderSize + options_size;
    options.number<uint16_t>(kBuffer).number<uint32_t>(buffer_option_size).number<uint64_t>(buffer_section);
    const uint64_t data_end = put_cpu_table(options.bytes(about.content()), buffer_section + kSectionHeaderSize);
    options.number<uint16_t>(kDone).number<uint32_t>(8).number<uint64_t>(0);

    put_section_header(out, kOptions, 0, options_size);
    out.bytes(options.content());
    put_section_header(out, kBuffer, kCompressedFlag, data_end - buffer_section - kSectionHeaderSize);
  }

  TextBuffer read(const Block& block, Compression compression) const {
    TextBuffer content;
    if (!read_block(spool_.parts.file, block, compression, content))
      throw Damage(spool_.parts.file.name() + " is corrupt", block.offset);
    return content;
  }

  void emit_stream(const PageStream& stream) {
    if (stream.blocks.empty()) return;
    emit(std::string(page_aligned(written_) - written_, '\0'));
    if (version_ == 7) emit(writer().number<uint32_t>(stream.blocks.size()).content());
    for (const Block& block : stream.blocks) {
      if (version_ == 7) emit(writer().number<uint32_t>(block.stored_size).number<uint32_t>(block.size).content());
      emit(read(block, version_ == 7 ? Compression::none : Compression::zstd).view());
    }
  }

  void emit(ByteView bytes) {
    if (const int error = try_write_all(fd_, bytes)) throw SystemError("cannot write " + name_, error);
    written_ += bytes.size();
  }

  const Spool& spool_;
  const TraceInfo& info_;
  std::vector<PageStream>& streams_;
  int version_;
  int fd_;
  const std::string& name_;
  uint64_t written_ = 0;
};

}  // namespace
}  // namespace zond::dat

namespace zond {

void write_trace_dat(Spool& spool, int version, int fd, const std::string& name) {
  dat::DatFileWriter(spool, version, fd, name).write();
}

}  // namespace zond
