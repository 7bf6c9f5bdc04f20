#include "recording/dat/dat_reader.h"

#include <cstdlib>
#include <map>
#include <set>
#include <span>

#include "base/job.h"
#include "base/strings.h"
#include "recording/dat/dat_pages.h"
#include "recording/dat/dat_sections.h"
#include "recording/dat/last_boot.h"
#include "recording/dat/notes.h"
#include "recording/text/text_recording.h"

namespace zond::dat {
namespace {

struct Section {
  Id id = kOptions;
  Compression compression = Compression::none;
  uint64_t offset = 0;  // of the content
  uint64_t size = 0;
};

// "local [global] counter"
std::string chosen_clock(std::string_view clocks) {
  take_until(clocks, '[');
  return std::string(take_until(clocks, ']'));
}

// Reads the two sizes, and steps over the data.
Block compressed_block(Reader& reader) {
  const auto stored_size = reader.number<uint32_t>();
  const auto size = reader.number<uint32_t>();
  reader.skip(stored_size);
  return {reader.offset() - stored_size, stored_size, size};
}

void unpack(const InputFile& file, const Block& block, Compression compression, TextBuffer& out) {
  if (!read_block(file, block, compression, out)) throw Damage("a section is corrupt", block.offset);
}

// The reader may point into `storage`.
Reader content_of(const InputFile& file, const Section& section, bool big_endian, TextBuffer& storage) {
  Reader reader(file, section.offset, big_endian);
  if (section.compression == Compression::none) return reader;
  unpack(file, compressed_block(reader), section.compression, storage);
  return {storage.view(), section.offset, big_endian};
}

class DatOpener {
 public:
  explicit DatOpener(InputFile file) : parts_{std::move(file)} {}

  std::unique_ptr<Recording> open(const OpenOptions& options) {
    defers_symbols_ = options.defers_symbols;
    Reader reader = read_file_header();
    if (version_ == 6) {
      read_version_6(reader);
    } else {
      read_version_7(reader);
    }
    if (latency_text_) return open_text(InputFile(latency_text_->release(), parts_.file.name()), options);
    if (!last_boot_.empty()) use_addresses_of_last_boot();
    if (info().instances.size() == 1 && info().instances[0].empty()) info().instances.clear();
    apply_notes(notes_, info(), parts_.facts);
    return make_paged_recording(std::move(parts_));
  }

 private:
  TraceInfo& info() { return parts_.info; }
  bool big_endian() const { return parts_.info.layout.big_endian; }
  Reader reader_at(uint64_t offset) const { return {parts_.file, offset, big_endian()}; }

  // For a part of the file without which the rest can still be read.
  void tolerating_damage(const auto& step) {
    try {
      step();
    } catch (const Damage& damage) {
      parts_.note_damage(damage.what());
    }
  }

  Reader read_file_header() {
    Reader reader = reader_at(0);
    if (reader.bytes(kMagic.size()) != kMagic) throw Damage("the magic number is wrong", 0);
    const std::string version = reader.string();
    version_ = parse_number<int>(version).value_or(0);
    if (version_ != 6 && version_ != 7)
      throw Error("it is a trace.dat of version " + (version_ == 0 ? "unknown" : version) + ", and zond reads 6 and 7");
    parts_.facts.format = "trace.dat version " + version;
    info().clock = "local";
    info().layout.big_endian = reader.number<uint8_t>() != 0;
    info().layout.long_size = reader.number<uint8_t>() == 4 ? 4 : 8;
    info().layout.data_offset = 8 + info().layout.long_size;
    reader = reader_at(reader.offset());
    page_size_ = reader.number<uint32_t>();
    if (page_size_ < 64 || page_size_ > kLargestChunk) throw Damage("the page size is absurd", reader.offset() - 4);
    return reader;
  }

  void read_version_6(Reader& reader) {
    for (const Id id : kMetadataSections) decode_section(id, reader, info());
    set_cpu_count(reader);
    std::string label = reader.bytes(kOptionsLabel.size());
    if (label == kOptionsLabel) {
      for (uint16_t id = 0; (id = reader.number<uint16_t>()) != kDone;) read_option(id, reader);
      label = reader.bytes(kOptionsLabel.size());
    }
    if (label == kLatencyLabel) return copy_latency_text(reader.offset(), reader.left(), Compression::none);
    buffers_.insert(buffers_.begin(), {"", reader.offset() - label.size()});
    for (const auto& buffer : buffers_) tolerating_damage([&] { read_cpu_table(buffer.first, buffer.second); });
  }

  void read_cpu_table(const std::string& name, uint64_t offset) {
    Reader reader = reader_at(offset);
    if (reader.bytes(kFlyrecordLabel.size()) != kFlyrecordLabel) throw Damage("the table of CPUs is missing", offset);
    PageStream stream{.instance = add_instance(name), .page_size = page_size_};
    for (; stream.cpu < info().cpu_count; ++stream.cpu) read_stream_entry(reader, stream);
    if (has_clock_option_ && name.empty()) {
      const std::string clock = chosen_clock(reader.sized<uint64_t>());
      if (!clock.empty()) set_clock(clock);
    }
  }

  void read_stream_entry(Reader& reader, const PageStream& stream) {
    const auto offset = reader.number<uint64_t>();
    add_stream(parts_, stream, offset, reader.number<uint64_t>());
  }

  void read_version_7(Reader& reader) {
    const std::string algorithm = reader.string();
    reader.string();
    if (algorithm != "none" && algorithm != "zstd" && algorithm != "zlib")
      throw Error("it is compressed with an algorithm other than zstd and zlib");
    compression_ = algorithm == "zstd" ? Compression::zstd : algorithm == "zlib" ? Compression::zlib : compression_;
    parts_.facts.format += ", " + (algorithm == "none" ? "not compressed" : algorithm);

    next_options_ = reader.number<uint64_t>();
    tolerating_damage([&] {
      for (std::set<uint64_t> seen; next_options_ != 0;) {
        if (!seen.insert(next_options_).second) throw Damage("the options form a loop", next_options_);
        read_options_section(std::exchange(next_options_, 0));
      }
    });
    if (!parts_.damage.empty() || (buffer_options_.empty() && !latency_text_)) find_sections(reader.offset());
    if (!sections_.contains(kHeaderInfo))
      throw parts_.damage.empty() ? Damage("the headers are missing", reader.offset()) : Error(parts_.damage);
    read_metadata_section(kHeaderInfo);
    Job symbols([&] { read_metadata_section(kKallsyms); });  // They take longer than all the other sections.
    if (sections_.contains(kKallsyms)) symbols.start();
    for (const Id id : kMetadataSections) {
      if (id != kHeaderInfo && sections_.contains(id))
        tolerating_damage([&] { id == kKallsyms ? symbols.wait() : read_metadata_section(id); });
    }
    for (const auto& option : buffer_options_)
      tolerating_damage([&] { read_buffer_option(option.first, option.second); });
    for (const auto& unlisted : unlisted_buffers_) tolerating_damage([&] { recover_buffer(unlisted.second); });
  }

  Section section_at(uint64_t offset) const {
    Reader reader = reader_at(offset);
    const auto id = static_cast<Id>(reader.number<uint16_t>());
    const bool is_compressed = (reader.number<uint16_t>() & kCompressedFlag) != 0;
    reader.skip(4);
    return {id, is_compressed ? compression_ : Compression::none, offset + kSectionHeaderSize,
            reader.number<uint64_t>()};
  }

  Section section_at(uint64_t offset, Id expected) const {
    const Section section = section_at(offset);
    if (section.id != expected) throw Damage("a section is not of the kind expected", offset);
    return section;
  }

  void read_metadata_section(Id id) {
    const auto load = [section = section_at(sections_.at(id), id)](const InputFile& file, TraceInfo& info) {
      TextBuffer storage;
      Reader reader = content_of(file, section, info.layout.big_endian, storage);
      decode_section(section.id, reader, info);
    };
    if (id == kKallsyms && defers_symbols_ && last_boot_.empty() && !notes_change_symbols(notes_)) {
      parts_.load_symbols = load;
    } else {
      load(parts_.file, info());
    }
  }

  std::string module_list() {
    std::string text;
    if (!sections_.contains(kModules)) return text;
    tolerating_damage([&] {
      const Section section = section_at(sections_[kModules], kModules);
      TextBuffer storage;
      Reader reader = content_of(parts_.file, section, big_endian(), storage);
      text = reader.bytes(section.compression == Compression::none ? section.size : reader.left());
    });
    // The format's manual has a size before the text, and trace-cmd writes none.
    return text.substr(text.rfind('\0') + 1);
  }

  // The option is "INSTANCE:" and that instance's last_boot_info.
  void use_addresses_of_last_boot() {
    std::string_view last_boot_info = last_boot_;
    const std::string_view instance = take_until(last_boot_info, ':');
    const std::vector<std::string>& names = info().instances;
    const bool has_this_boot_too =
        includes(names, instance) && std::ranges::any_of(parts_.streams, [&](const PageStream& stream) {
          return !stream.blocks.empty() && names[stream.instance] != instance;
        });
    move_to_last_boot(last_boot_info, module_list(), has_this_boot_too, info());
  }

  void read_options_section(uint64_t offset) {
    TextBuffer storage;
    Reader reader = content_of(parts_.file, section_at(offset, kOptions), big_endian(), storage);
    for (uint16_t id = 0; (id = reader.number<uint16_t>()) != kDone;) read_option(id, reader);
    reader.skip(4);
    next_options_ = reader.number<uint64_t>();
  }

  void read_option(uint16_t id, Reader& options) {
    const uint64_t offset = options.offset();
    const std::string data = options.sized<uint32_t>();
    Reader reader(data, offset, big_endian());
    switch (id) {
      case kDate: parts_.clock.offset += std::strtoull(data.c_str(), nullptr, 0) * kMicrosecond; break;
      case kOffset: parts_.clock.offset += std::strtoll(data.c_str(), nullptr, 0); break;
      case kCpuStat: return read_cpu_statistics(data);
      case kCpuCount: return set_cpu_count(reader);
      case kUname: return read_uname(data.c_str());
      case kTraceClock: has_clock_option_ = true; break;
      case kZondNotes: notes_ += data; break;
      case kVersion:
        if (data.starts_with(kZondAsWriter)) notes_ += data.substr(kZondAsWriter.size());
        break;
      case kTimeShift: return tolerating_damage([&] { parts_.clock.guest_to_host = TimeShift(reader); });
      case kLastBoot: last_boot_ = data.substr(0, data.find('\0')); break;
      case kModules: sections_[kModules] = reader.number<uint64_t>(); break;
      case kTscToNanoseconds:
        parts_.clock.multiplier = reader.number<uint32_t>();
        parts_.clock.shift = std::min(reader.number<uint32_t>(), 32U);
        break;
      case kBuffer: {
        const auto target = reader.number<uint64_t>();
        buffers_.emplace_back(reader.string(), target);
        if (version_ == 7) buffer_options_.emplace_back(offset, data);
        break;
      }
      case kBufferText: {
        const Section section = section_at(reader.number<uint64_t>(), kBufferText);
        return copy_latency_text(section.offset, section.size, section.compression);
      }
      default:
        if (includes(std::span(kMetadataSections), id)) sections_[static_cast<Id>(id)] = reader.number<uint64_t>();
    }
  }

  void set_cpu_count(Reader& reader) {
    const auto count = reader.number<uint32_t>();
    if (count > kMaxCpus) throw Damage("there are more than " + std::to_string(kMaxCpus) + " CPUs", reader.offset());
    info().cpu_count = count;
  }

  void set_clock(const std::string& name) { info().clock = parts_.clock.multiplier != 0 ? "tsc2nsec" : name; }

  // "Linux host 6.1.0 x86_64"
  void read_uname(std::string_view uname) {
    const std::vector<std::string_view> words = split_words(uname);
    if (words.size() < 4) return;
    info().release = words[2];
    info().machine = words.back();
  }

  void read_cpu_statistics(std::string_view text) {
    const auto number = [&](std::string_view key) { return parse_number(value_after(text, key)).value_or(0); };
    parts_.facts.totals.lost += number("overrun:") + number("commit overrun:") + number("dropped events:");
    if (number("entries:") + number("read events:") != 0) busy_cpus_.push_back(number("CPU:"));
  }

  uint16_t add_instance(const std::string& name) {
    constexpr size_t kMostInstances = 1024;
    if (info().instances.size() == kMostInstances) throw Error("it has more than 1024 instances");
    info().instances.push_back(name);
    return info().instances.size() - 1;
  }

  void read_buffer_option(uint64_t offset, const std::string& data) {
    Reader reader(data, offset, big_endian());
    const auto section_offset = reader.number<uint64_t>();
    unlisted_buffers_.erase(section_offset);
    PageStream stream{.instance = add_instance(reader.string())};
    const std::string clock = reader.string();
    if (stream.instance == 0 && !clock.empty()) set_clock(clock);
    stream.page_size = reader.number<uint32_t>();
    stream.compression = section_at(section_offset, kBuffer).compression;
    for (auto count = reader.number<uint32_t>(); count > 0; --count) {
      stream.cpu = reader.number<uint32_t>();
      read_stream_entry(reader, stream);
    }
  }

  // Sections follow each other, so those whose options are lost can still be found.
  void find_sections(uint64_t offset) {
    while (parts_.file.size() - offset >= kSectionHeaderSize) {
      Section section = section_at(offset);
      const uint64_t left = parts_.file.size() - section.offset;
      if (section.size == 0 || section.size > left) section.size = left;  // It was never finished, or is cut off.
      if (section.id == kBuffer) unlisted_buffers_[offset] = section;
      sections_.emplace(section.id, offset);
      offset = section.offset + section.size;
    }
  }

  void recover_buffer(const Section& section) {
    parts_.note_damage(Damage("the list of CPUs is missing for the data", section.offset).what());
    const PageStream model{.instance = add_instance(info().instances.empty() ? "" : "?"),
                           .page_size = page_size_,
                           .compression = section.compression};
    parts_.damage += "; CPU numbers are inferred from the order of the data";
    recover_streams(parts_, model, section.offset, section.offset + section.size, busy_cpus_);
  }

  void copy_latency_text(uint64_t offset, uint64_t size, Compression compression) {
    const size_t streams_before = parts_.streams.size();
    add_stream(parts_, {.page_size = page_size_, .compression = compression}, offset, size);
    if (parts_.streams.size() == streams_before) return;
    latency_text_.emplace();
    TextBuffer text;
    for (const Block& block : parts_.streams.back().blocks) {
      text.clear();
      unpack(parts_.file, block, compression, text);
      latency_text_->append(text.view());
    }
  }

  PagedFile parts_;
  bool defers_symbols_ = false;
  int version_ = 0;
  uint32_t page_size_ = 0;
  Compression compression_ = Compression::none;
  uint64_t next_options_ = 0;
  bool has_clock_option_ = false;
  std::map<Id, uint64_t> sections_;
  std::vector<std::pair<std::string, uint64_t>> buffers_;         // name and offset
  std::vector<std::pair<uint64_t, std::string>> buffer_options_;  // offset and content
  std::map<uint64_t, Section> unlisted_buffers_;
  std::vector<uint32_t> busy_cpus_;
  std::string notes_;
  std::string last_boot_;
  std::optional<TemporaryFile> latency_text_;
};

}  // namespace
}  // namespace zond::dat

namespace zond {

std::unique_ptr<Recording> open_trace_dat(InputFile file, const OpenOptions& options) {
  const std::string name = file.name();
  try {
    return dat::DatOpener(std::move(file)).open(options);
  } catch (const SystemError&) {
    throw;
  } catch (const dat::Damage& damage) {
    throw Error(name + " is cut off or corrupt before its first event: " + damage.what());
  } catch (const Error& error) {
    throw Error("cannot read " + name + ": " + error.what(), error.hint());
  }
}

}  // namespace zond
