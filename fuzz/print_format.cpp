// A format file, printk_formats and a record, with a form feed between them.
#include "base/strings.h"
#include "fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond;
  std::string_view input = as_text(data, size);
  const std::string_view text = take_until(input, '\f');
  TraceInfo info;
  info.layout = {.big_endian = size % 4 == 3, .long_size = size % 4 == 2 ? 4U : 8U};
  info.strings = KernelStrings(std::string(take_until(input, '\f')));
  try {
    const EventFormat format = EventFormat::parse(contains(text, "sys_")   ? "syscalls"
                                                  : contains(text, " ip;") ? "ftrace"
                                                                           : "other",
                                                  text, info.layout);
    PrintEverything(info).on_event({.format = &format, .data = input});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
