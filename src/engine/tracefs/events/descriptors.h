#pragma once

#include "engine/tracefs/events/selection.h"

namespace zond {

// A probe cannot look a descriptor up, but the kernel does so during a system call, and hands the file to a function
// that can be probed. This adds that probe for the descriptor that is the call's argument, or for the one that it
// returns. False if there is none: see kFileEvents.
bool add_file_event(const Selecting& selecting, const Site& site, const FetchArgument& descriptor);

}  // namespace zond
