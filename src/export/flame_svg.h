#pragma once

#include <string>
#include <string_view>

#include "analysis/calls/flame.h"
#include "output/output.h"

namespace zond {

// An <svg> element that stands alone or inside HTML. A click zooms; without scripts it is still a whole picture.
// What it leaves out is said in the picture, and on stderr.
void write_flame_svg(Output& output, const Flame& flame, std::string_view title);

// What Flame::left_out counts: "12 frames, as the tree is full at ...".
std::string describe_overflow(const Flame& flame);

std::string title_with_losses(const std::string& title, const TraceTotals& totals);

}  // namespace zond
