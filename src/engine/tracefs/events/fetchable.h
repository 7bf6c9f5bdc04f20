#pragma once

#include "engine/tracefs/events/selection.h"

namespace zond {

// Puts a site's values in terms that the kernel's probes can fetch. What they cannot becomes unknown, with a note.
// Throws Error where a value cannot be done without.
Site as_fetchable(const Selecting& selecting, Site site);

// Has the site's values read those fields of an event in the place of the arguments that they map to them.
void read_from_fields(std::vector<FetchArgument>& arguments, const std::map<std::string, std::string>& fields);

}  // namespace zond
