#pragma once

#include "recording/dat/paged_recording.h"

namespace zond::dat {

// Finds the blocks of one CPU's data and adds its stream to `parts`, noting any damage there. Compressed data has its
// own count of chunks, so `size` is not used for it. Returns where the data ends.
uint64_t add_stream(PagedFile& parts, PageStream stream, uint64_t offset, uint64_t size);

// trace-cmd writes the list of CPUs after their data, so a file that was cut off has lost it. This finds the streams
// in the data between the two offsets, and gives them the numbers in `cpus` in turn.
void recover_streams(PagedFile& parts, const PageStream& model, uint64_t start, uint64_t end,
                     const std::vector<uint32_t>& cpus);

}  // namespace zond::dat
