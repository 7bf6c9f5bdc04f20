// trace.dat of both versions, and spools.
#include "fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes = zond::as_text(data, size);
  if (bytes.starts_with("\x17\x08\x44") || bytes.starts_with("zond-spool")) zond::read_as_recording(bytes);
  return 0;
}
