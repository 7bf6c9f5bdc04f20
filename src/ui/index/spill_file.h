#pragma once

#include <optional>

#include "recording/dat/compression.h"

namespace zond {

// Holds what an index has no memory for, in a temporary file that is made only when there is a megabyte of it.
class SpillFile {
 public:
  explicit SpillFile(Compression compression) : compression_(compression) {}

  // Throws SystemError if the disk is full.
  Block append(ByteView bytes);

  // Call it once, after the last append(). From then on several threads may read.
  void finish();

  // Replaces what is in `bytes`.
  void read(const Block& block, TextBuffer& bytes) const;

 private:
  Compression compression_;
  TextBuffer pending_;
  uint64_t written_ = 0;
  std::optional<TemporaryFile> writing_;
  std::optional<InputFile> reading_;
};

}  // namespace zond
