#pragma once

#include <string_view>

#include "analysis/flame.h"
#include "output/output.h"

namespace zond {

// An <svg> element that stands alone or inside HTML. A click zooms; without scripts it is still a whole picture.
void write_flame_svg(Output& output, const Flame& flame, std::string_view title);

}  // namespace zond
