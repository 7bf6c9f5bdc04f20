#include "capture/c_library_reader.h"

#include "symbols/elf/binary_finder.h"

namespace zond {
namespace {

std::shared_ptr<const Binary> read_c_library(BinaryFinder finder) {
  try {
    const std::vector<FoundBinary>& found = finder.find("libc");
    if (found.empty()) return nullptr;
    const Binary& library = *found.front().binary;
    // The first look-up builds each index.
    library.function_at(0);
    if (const DebugInfo* debug = library.debug_info()) debug->frames_at(0);
    return found.front().binary;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

CLibraryReader::CLibraryReader(std::shared_ptr<FileSource> files, const Architecture& architecture,
                               std::vector<int32_t> processes)
    : files_(std::move(files)), job_([this, &architecture, processes = std::move(processes)] {
        library_ = read_c_library(BinaryFinder(*files_, architecture, processes));
      }) {
  job_.start();
}

std::shared_ptr<const Binary> CLibraryReader::wait() {
  job_.wait();
  return library_;
}

}  // namespace zond
