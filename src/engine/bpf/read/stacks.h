#pragma once

#include "engine/bpf/site.h"

namespace zond::bpf {

// The stack that a site's program has taken, without the frames of BPF itself. In a function it begins with that.
std::vector<uint64_t> frames_in(ByteView words, const ProbedSite& site, const KernelSymbols& symbols);

// The same from the text of /proc/PID/stack, for a task that is still in the site's function.
std::vector<uint64_t> frames_in_text(std::string_view text, const ProbedSite& site, const KernelSymbols& symbols);

}  // namespace zond::bpf
