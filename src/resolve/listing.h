#pragma once

#include <functional>
#include <set>

#include "model/listed_probe.h"
#include "target/kernel.h"

namespace zond {

// Without a colon, a pattern means the tracepoints of that name in any system, and functions too.
std::string as_tracepoint_pattern(const std::string& pattern);

// What `list` shows. It calls `survey_symbols` only if it needs the kernel's. Throws Error for a pattern without a
// match.
std::set<ListedProbe> list_matches(const Kernel& kernel, const std::vector<std::string>& patterns, bool with_fields,
                                   const std::function<void()>& survey_symbols);

}  // namespace zond
