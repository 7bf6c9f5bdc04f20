#pragma once

#include <string>

namespace zond {

// How many programs, maps and links the kernel has, as "2 programs, 3 maps, 2 links". A guest has none of its own.
std::string bpf_objects();

// The kernel frees them a moment after their last descriptor is closed. Throws if some stay.
void wait_for_bpf_objects_to_go();

}  // namespace zond
