#pragma once

#include "base/job.h"
#include "symbols/elf/binary.h"

namespace zond {

// Nearly every user stack ends in the C library, whose debug information takes long to unpack. Another core does that
// while the capture is set up, so that the first hit does not wait for it.
class CLibraryReader {
 public:
  // No one else may use `files`. The library is that of the first of `processes` that has one, or the machine's own.
  CLibraryReader(std::shared_ptr<FileSource> files, const Architecture& architecture, std::vector<int32_t> processes);

  // Null if there is none that can be read. It lasts no longer than this reader.
  std::shared_ptr<const Binary> wait();

 private:
  std::shared_ptr<FileSource> files_;
  std::shared_ptr<const Binary> library_;
  Job job_;
};

}  // namespace zond
