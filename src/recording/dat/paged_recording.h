#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recording/dat/compression.h"
#include "recording/dat/time_shift.h"
#include "recording/recording.h"

namespace zond {

// Where the pages of one CPU's buffer are. Each block holds whole pages.
struct PageStream {
  uint32_t cpu = 0;
  uint16_t instance = 0;
  uint32_t page_size = 0;
  Compression compression = Compression::none;
  std::vector<Block> blocks;
};

// How a file's raw times become the ones that are shown.
struct ClockCorrection {
  uint32_t multiplier = 0;  // 0 for none
  uint32_t shift = 0;
  uint64_t offset = 0;
  TimeShift guest_to_host;

  uint64_t apply(uint64_t ticks, uint32_t cpu) const {
    if (!guest_to_host.empty()) [[unlikely]]
      ticks = guest_to_host.apply(ticks, cpu);
    if (multiplier == 0) return ticks + offset;
    return ((ticks & 0xffffffff) * multiplier >> shift) + ((ticks >> 32) * multiplier << (32 - shift)) + offset;
  }
};

// All that opening a binary file finds.
struct PagedFile {
  InputFile file;
  TraceInfo info;
  RecordingFacts facts;
  std::vector<PageStream> streams;
  uint64_t indexed_bytes = 0;  // of the file, in those streams
  ClockCorrection clock;
  std::function<void(const InputFile&, TraceInfo&)> load_symbols;  // if that is put off
  std::string damage = file.damage();

  void note_damage(const std::string& what) {
    if (damage.empty()) damage = what;
  }
};

// A recording that merges the streams by time. Its memory depends on their number, not on their length.
std::unique_ptr<Recording> make_paged_recording(PagedFile parts);

}  // namespace zond
