#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/text_buffer.h"
#include "base/units.h"
#include "recording/input_file.h"

namespace zond {

enum class Compression : uint8_t { none, zstd, zlib };

// A piece of a file that is compressed by itself.
struct Block {
  uint64_t offset = 0;
  uint32_t stored_size = 0;
  uint32_t size = 0;
};

constexpr uint64_t kLargestChunk = 16 * kMebibyte;     // of pages
constexpr uint64_t kLargestSection = 256 * kMebibyte;  // of anything else

// Appends the block's content to `out`. False if it is cut off or corrupt.
bool read_block(const InputFile& file, const Block& block, Compression compression, TextBuffer& out);

// Appends one zstd frame, with a checksum.
void compress_zstd(ByteView bytes, TextBuffer& out);
std::string zstd_version();

}  // namespace zond
