#pragma once

#include <memory>

#include "cli/view.h"

namespace zond {

// All of a recording, each part in its own layout: lines for events, graphs for calls, and a table for trace_stat.
std::unique_ptr<View> make_report_view(const ViewContext& context);

}  // namespace zond
