// A /tmp/perf-PID.map, which any profiled program may write.
#include "symbols/jit_map.h"

#include "fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = zond::as_text(data, size);
  zond::JitMap map;
  map.add_text(text.substr(0, size / 2));
  map.add_text(text.substr(map.offset()));
  map.find(size);
  return 0;
}
