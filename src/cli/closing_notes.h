#pragma once

#include <set>
#include <string>

#include "analysis/counts/counts.h"
#include "decode/trace_info.h"
#include "output/output.h"
#include "plan/request.h"

namespace zond {

// On stderr, each with its likely reason. `hit` has the names and the typed probes that had one.
void name_probes_without_hits(const Request& request, const TraceInfo& info, const std::set<std::string>& hit);

// For a ring: from when it holds the events of every CPU.
void tell_coverage(const TraceInfo& info);

// JSON's last line, and a warning on stderr for whatever the results lack.
void write_summary(Output& output, uint64_t events, const TraceTotals& totals, bool tells_unparsed = true);

// For the rows whose times cover some of their calls, but not all.
void tell_of_untimed_calls(std::vector<CountRow> rows);

}  // namespace zond
