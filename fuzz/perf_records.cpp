// The records of a perf buffer, as a target sends them.
#include "capture/perf/perf_records.h"

#include "fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    zond::parse_perf_records(zond::as_text(data, size), 0, 0xff0fff);
  } catch (const zond::Error&) {
    return 0;
  }
  return 0;
}
