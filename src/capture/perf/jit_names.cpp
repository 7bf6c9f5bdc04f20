#include "capture/perf/jit_names.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/units.h"
#include "symbols/elf/memory_map.h"

namespace zond {

// A process names the file by the id that it has in its own namespace. Once it has ended, its root is out of reach.
JitNames::JitNames(FileSource& files, int32_t process) : files_(files) {
  const std::string status = files.read(fmt::format("/proc/{}/status", process)).value_or("");
  const std::vector<std::string_view> ids = split_words(value_after(status, "NSpid:"));
  const int32_t own_id = ids.empty() ? process : parse_number<int32_t>(ids.back()).value_or(process);
  paths_ = {fmt::format("{}/tmp/perf-{}.map", process_root(process), own_id), fmt::format("/tmp/perf-{}.map", process)};
}

void JitNames::read_on() {
  for (const std::string& path : paths_) {
    for (uint64_t from = map_.offset(); from < JitMap::kLargestFile; from = map_.offset()) {
      const auto text = files_.read_part(path, from, kMebibyte);
      if (!text) break;
      map_.add_text(*text);
      if (text->size() < kMebibyte || map_.offset() == from) return;
    }
  }
}

const JitMap::Function* JitNames::find(uint64_t address) {
  // A sample is older than this when it is unwound, so the file has been read since. A slow link is asked less often.
  constexpr uint64_t kShortestPause = 50 * kMillisecond;
  if (const uint64_t now_ns = monotonic_ns(); now_ns >= next_look_ns_) {
    read_on();
    next_look_ns_ = now_ns + std::clamp(10 * (monotonic_ns() - now_ns), kShortestPause, kSecond);
  }
  return map_.find(address);
}

}  // namespace zond
