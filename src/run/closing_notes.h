#pragma once

#include <set>

#include "decode/trace_info.h"
#include "model/question.h"
#include "output/output.h"

namespace zond {

// On stderr, each with its likely reason. `hit` has the names and the typed probes that had one.
void name_probes_without_hits(const Question& question, const TraceInfo& info, const std::set<std::string>& hit);

// For a ring: from when it holds the events of every CPU.
void tell_coverage(const TraceInfo& info);

// JSON's last line, and a warning on stderr for whatever the results lack. `engine` is empty for a recording.
void write_summary(Output& output, uint64_t events, const TraceTotals& totals, std::string_view engine,
                   bool tells_unparsed = true);

// What became of the starts and ends that made no span, if the trace has spans.
void write_span_totals(Output& output, const std::optional<SpanTotals>& totals, const SpanOptions& options);

}  // namespace zond
