#pragma once

#include "engine/tracefs/events/selection.h"

namespace zond {

// From sites to the probes of dynamic_events.

std::string place_text(const KernelCode& code);
// "+8(%di):u32"
std::string definition_of(const FetchArgument& argument);

// Events of the system "syscalls", in place of probes. Either may be empty.
struct SyscallEvents {
  std::string entry;
  std::string exit;
};

// Adds one event, or an entry and an exit where the site needs both. False if an earlier site meant the same.
bool add_events(const Selecting& selecting, const Probe& probe, const Site& site, const SyscallEvents& syscall = {});

// Adds those places to an event that is never shown.
void add_helper_probe(const Selecting& selecting, const char* event, const std::vector<FetchPlace>& places,
                      bool at_return);

// Puts the probes from `first` on that differ only in their places under one event, as each event is slow to remove.
void merge_like_probes(Selection& selection, size_t first);

// For `why`, where the graph has no return values: return probes on its roots, and on the suspects among their callees.
void select_result_probes(const Selecting& selecting, const std::vector<std::string>& suspects);

// A hardware watchpoint, and a kprobe that makes an event of each of its hits. Throws Error.
void select_watchpoint(const Selecting& selecting, const Probe& probe, Site site);

}  // namespace zond
