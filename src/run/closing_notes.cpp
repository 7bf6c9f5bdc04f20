#include "run/closing_notes.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/units.h"
#include "decode/attachments.h"
#include "output/diagnostics.h"
#include "output/record_writer.h"
#include "probe/function_pattern.h"

namespace zond {
namespace {

// Two probes may share a function, whose hits go to the first of them.
bool had_hits(const Probe& probe, const TraceInfo& info, const std::set<std::string>& hit) {
  if (hit.contains(probe.typed)) return true;
  if (!probe.condition.empty() || probe.raw) return false;
  const FunctionPattern pattern(probe.where);
  const std::string module = pattern.module();
  return std::ranges::any_of(hit, [&](const std::string& name) {
    const KernelSymbol* symbol = module.empty() ? nullptr : info.symbols.find_by_name(name);
    return pattern.matches(name, symbol != nullptr ? symbol->module : "");
  });
}

bool is_in_a_function(const Probe& probe, const TraceInfo& info) {
  return std::ranges::any_of(info.probes, [&](const ProbeEvent& event) {
    if (event.typed != probe.typed) return false;
    const EventFormat* format = info.formats.find(event.system, event.event);
    return format == nullptr || format->kind != EventKind::tracepoint;
  });
}

std::string likely_reason(const Question& question, const Probe& probe, const TraceInfo& info) {
  const Scope& scope = question.scope;
  const bool is_watch = probe.where.starts_with("watch:");
  std::string reason = !is_watch                      ? "it did not run"
                       : probe.where.ends_with(":rw") ? "it was not touched"
                                                      : "it was not written";
  if (scope.command_only) {
    reason += " in the command (-a captures all tasks)";
  } else if (scope.narrows_tasks()) {
    reason += " in the chosen tasks";
  }
  if (!scope.cpus.empty()) reason += " on the chosen CPUs";
  if (!probe.condition.empty() || !question.filter.empty()) reason += ", or the condition never held";
  if (probe.where.starts_with("syscall") && info.machine.ends_with("64") && scope.narrows_by_id())
    reason += ", or the program is a 32-bit one, whose calls only `zond latency syscall` sees";
  const bool is_function = !is_watch && !probe.where.starts_with("syscall:") && !probe.where.starts_with("usdt:");
  if (is_function && is_in_a_function(probe, info)) reason += ", or its callers have it inlined (then probe a caller)";
  return reason;
}

}  // namespace

void name_probes_without_hits(const Question& question, const TraceInfo& info, const std::set<std::string>& hit) {
  for (const Probe& probe : question.probes) {
    if (!had_hits(probe, info, hit))
      tell_user("no hits for '" + probe.typed + "': " + likely_reason(question, probe, info));
  }
}

void tell_coverage(const TraceInfo& info) {
  const auto from_ns = parse_number(find_attachment(info, kCoverageAttachment));
  if (!from_ns) return;
  const uint64_t from_us = *from_ns / kMicrosecond + (*from_ns % kMicrosecond >= kMicrosecond / 2 ? 1 : 0);
  tell_user(fmt::format("all CPUs are covered from {}.{:06}", from_us / 1'000'000, from_us % 1'000'000));
}

void write_summary(Output& output, uint64_t events, const TraceTotals& totals, std::string_view engine,
                   bool tells_unparsed) {
  if (output.format() == Format::json) {
    RecordWriter summary(output, "summary", {"events", "lost", "missed", "unparsed", "engine"});
    summary.begin().number(events).number(totals.lost).number(totals.missed).number(totals.unparsed);
    (engine.empty() ? summary.null() : summary.text(engine)).end();
  }
  output.flush();
  if (totals.lost > 0) {
    tell_user({"lost " + count_of(totals.lost, "event") +
                   ": they came faster than they were read, so the results are incomplete",
               "capture with a larger -b, or with narrower probes or tasks", Diagnostic::Kind::lost});
  }
  if (totals.missed > 0) {
    tell_user("missed " + count_of(totals.missed, "hit") + ", so the results are incomplete",
              "more calls were in progress than there is room for, or a probe was hit while its CPU was in another");
  }
  if (totals.unparsed > 0 && tells_unparsed)
    tell_user(std::to_string(totals.unparsed) + " of the trace's lines or records could not be understood");
}

void write_span_totals(Output& output, const std::optional<SpanTotals>& totals, const SpanOptions& options) {
  if (!totals) return;
  const auto& [open, without_room, repeated_starts, unmatched_ends, across_loss, without_key] = *totals;
  if (output.format() == Format::json) {
    RecordWriter record(output, "spans",
                        {"open", "without_room", "repeated_starts", "unmatched_ends", "across_loss", "without_key"});
    record.begin().number(open).number(without_room).number(repeated_starts).number(unmatched_ends);
    record.number(across_loss).number(without_key).end();
  }
  output.flush();
  std::vector<std::string> parts;
  const auto add = [&](uint64_t count, std::string_view noun, std::string_view what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count_of(count, noun), what));
  };
  add(options.only_open ? 0 : open, "span", "never ended");
  if (options.only_open && open == 0) parts.emplace_back("no span was left open");
  add(repeated_starts, "start", "came for a key that was open, and replaced it");
  add(unmatched_ends, "end", "had no start");
  add(across_loss, "span", "could not be followed across lost events");
  add(without_key, "hit", "had no known key");
  if (!parts.empty()) tell_user(join(parts, "; "));
  if (without_room > 0) {
    tell_user(fmt::format("{} found no room among the {} open spans, so the results are incomplete",
                          count_of(without_room, "start"), options.room),
              "give a larger --max-open");
  }
}

}  // namespace zond
