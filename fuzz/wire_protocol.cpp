// All that a target can say during a capture. The host does not trust it.
#include "fuzzing.h"
#include "replayed_capture.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    zond::replay_capture(zond::as_text(data, size));
  } catch (const zond::Error&) {
    return 0;
  }
  return 0;
}
