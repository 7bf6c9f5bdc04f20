#include "agent/capture/marker_files.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/file.h"

namespace zond::agent {
namespace {

const std::string kUsualTracefs = "/sys/kernel/tracing/";
const std::string kDebugfs = "/sys/kernel/debug/";
constexpr const char* kMarkerFiles[] = {"trace_marker", "tracing_on"};

void cover_with_empty_folder(const std::string& folder) {
  ::mount("tmpfs", folder.c_str(), "tmpfs", 0, "mode=755,size=4k");
}

void bind_marker_files(const Fd (&sources)[2], const std::string& folder) {
  for (size_t i = 0; i < std::size(sources); ++i) {
    const std::string place = folder + kMarkerFiles[i];
    if (!file_exists(place)) ::mknod(place.c_str(), S_IFREG | 0600, 0);
    ::mount(path_of(sources[i]).c_str(), place.c_str(), nullptr, MS_BIND, nullptr);
  }
}

}  // namespace

void redirect_marker_files(const std::string& buffer, bool for_other_user) {
  // Only /sys stops passing mounts on to the rest of the machine. Elsewhere the command's own mounts still do.
  if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/sys", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) return;
  if (!file_exists(kUsualTracefs + "tracing_on")) ::mount("tracefs", kUsualTracefs.c_str(), "tracefs", 0, nullptr);

  Fd sources[2];
  for (size_t i = 0; i < std::size(sources); ++i) {
    const std::string path = kUsualTracefs + buffer + kMarkerFiles[i];
    sources[i] = Fd(::open(path.c_str(), O_PATH | O_CLOEXEC));
    if (!sources[i]) return;
    // The top level's files are not ours to open up. An instance's go with it, and only root can reach them elsewhere.
    if (for_other_user && !buffer.empty()) ::chmod(path.c_str(), 0666);
  }

  // Another user could not enter either mount point, and so gets folders with just the two files.
  if (for_other_user) cover_with_empty_folder(kUsualTracefs);
  bind_marker_files(sources, kUsualTracefs);
  if (for_other_user || !file_exists(kDebugfs + "tracing")) {
    cover_with_empty_folder(kDebugfs);
    ::mkdir((kDebugfs + "tracing").c_str(), 0755);
  }
  bind_marker_files(sources, kDebugfs + "tracing/");
  ::setenv("ZOND_CAPTURE", "1", 1);
}

}  // namespace zond::agent
