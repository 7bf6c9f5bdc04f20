#pragma once

#include <string>

#include "ui/index/trace_index.h"
#include "ui/parameters.h"

// What the page's views ask for: only the part that is on the screen, as JSON. web/src/api.ts has the shapes.
// Times are nanoseconds from the first event.
namespace zond {

constexpr uint64_t kMostRowsAsked = 500;
constexpr uint64_t kWidestScreen = 8192;

std::string counts_json(const TraceIndex& index, const Parameters& query);
std::string rows_json(const TraceIndex& index, const Parameters& query);
std::string row_json(const TraceIndex& index, const Parameters& query);
std::string tree_json(const TraceIndex& index, const Parameters& query);
std::string flame_json(const TraceIndex& index, const Parameters& query);
std::string timeline_json(const TraceIndex& index, const Parameters& query);

}  // namespace zond
