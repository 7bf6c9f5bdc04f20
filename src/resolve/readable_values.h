#pragma once

#include "resolve/resolve.h"

namespace zond {

// The last steps for the values of any kind of site: zond's own types on the kernel's fetch syntax, what --decode adds,
// and lengths that are other values. Throws UsageError.
void finish_values(const Resolving& resolving, Site& site);

}  // namespace zond
