#include "recording/dat/compression.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <memory>

#include "base/error.h"
#include "base/out_of_memory.h"

namespace zond {
namespace {

bool unpack_zstd(ByteView stored, size_t size, TextBuffer& out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw_out_of_memory();
  const auto stated_size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if (stated_size != size && stated_size != ZSTD_CONTENTSIZE_UNKNOWN) return false;
  char* to = out.reserve(size);
  if (ZSTD_decompressDCtx(context.get(), to, size, stored.data(), stored.size()) != size) return false;
  out.commit(to + size);
  return true;
}

bool unpack_zlib(ByteView stored, size_t size, TextBuffer& out) {
  constexpr size_t kBestRatio = 1032;
  if (size / kBestRatio > stored.size()) return false;
  char* to = out.reserve(size);
  uLongf got = size;
  const auto* from = reinterpret_cast<const Bytef*>(stored.data());
  const int result = ::uncompress(reinterpret_cast<Bytef*>(to), &got, from, stored.size());
  if (result == Z_MEM_ERROR) throw_out_of_memory();
  if (result != Z_OK || got != size) return false;
  out.commit(to + size);
  return true;
}

bool append_from_file(const InputFile& file, const Block& block, TextBuffer& out) {
  if (block.offset > file.size() || block.stored_size > file.size() - block.offset) return false;
  char* to = out.reserve(block.stored_size);
  if (file.read(block.offset, to, block.stored_size) != block.stored_size) return false;
  out.commit(to + block.stored_size);
  return true;
}

}  // namespace

bool read_block(const InputFile& file, const Block& block, Compression compression, TextBuffer& out) {
  if (std::max(block.size, block.stored_size) > kLargestSection) return false;
  if (compression == Compression::none) return append_from_file(file, block, out);
  TextBuffer stored;
  if (!append_from_file(file, block, stored)) return false;
  return (compression == Compression::zstd ? unpack_zstd : unpack_zlib)(stored.view(), block.size, out);
}

void compress_zstd(ByteView bytes, TextBuffer& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw_out_of_memory();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);  // It runs beside what is being traced.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t room = ZSTD_compressBound(bytes.size());
  char* to = out.reserve(room);
  const size_t size = ZSTD_compress2(context.get(), to, room, bytes.data(), bytes.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) throw_out_of_memory();
  if (ZSTD_isError(size) != 0) throw Error(std::string("cannot compress: ") + ZSTD_getErrorName(size));
  out.commit(to + size);
}

std::string zstd_version() { return ZSTD_versionString(); }

}  // namespace zond
