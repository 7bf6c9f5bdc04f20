#pragma once

#include <string_view>

#include "decode/trace_info.h"

namespace zond {

// A persistent buffer holds addresses of the boot before, while its file's symbols and strings are of the boot that
// saved it. This moves them, by the text of last_boot_info and of /proc/modules. If events of both boots are in the
// file, the tables have both places, and an address that could mean either is named "?".
void move_to_last_boot(std::string_view last_boot_info, std::string_view modules, bool has_both_boots, TraceInfo& info);

}  // namespace zond
