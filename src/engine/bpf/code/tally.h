#pragma once

#include "engine/bpf/code/program.h"
#include "engine/bpf/site.h"

// Code that adds a site's hit to Map::cells. The key is made in the workspace, behind the records.
namespace zond::bpf {

// `flags` are those of KeyHead. With has_value, the duration is in kValue.
void add_to_counts(Program& program, const ProbedSite& site, uint8_t flags);

void add_to_histogram(Program& program, const ProbedSite& site, bool has_duration);

// At an entry, for the call's self time.
void note_nested_time(Program& program);

}  // namespace zond::bpf
