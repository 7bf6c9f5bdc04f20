#pragma once

#include <map>

#include "decode/format_table.h"
#include "decode/kernel_strings.h"
#include "decode/task_table.h"
#include "model/probe_event.h"
#include "model/spans.h"
#include "model/stack_table.h"
#include "symbols/kernel/kernel_symbols.h"

namespace zond {

// Data that a feature needs beside the events. A recording keeps it without looking into it.
struct Attachment {
  std::string name;
  std::string data;
};

// All that is needed to understand a trace's events, from a live kernel or from a recording.
struct TraceInfo {
  PageLayout layout;
  FormatTable formats;
  KernelSymbols symbols;
  KernelStrings strings;
  std::map<std::string, int64_t, std::less<>> constants;  // enumerators that print formats leave unresolved
  TaskTable tasks;
  mutable StackTable stacks;             // filled by the thread that runs the analyses
  std::vector<ProbeEvent> probes;        // events that are not listed here are shown as they are
  SpanOptions spans;                     // as the question has them
  std::vector<std::string> graph_roots;  // the functions that a graph was asked for
  std::vector<Tid> own_tasks;            // as Session has them
  uint32_t cpu_count = 0;
  std::string machine;  // as uname gives them
  std::string release;
  std::string clock = "mono";

  // The kernel's global sleep-time option was off, so its graph durations leave sleep out and must not be used.
  bool graph_hides_sleep = false;

  std::vector<Attachment> attachments;  // only ever appended to, also during a capture
  std::vector<std::string> instances;   // names by Event::instance, where a recording has several buffers

  // Columns that a trace which was read from text may lack.
  bool has_cpus = true;
  bool has_flags = true;
  bool has_times = true;  // without them, Event::ts_ns only keeps the order and the durations
  bool has_durations = true;
  uint64_t untimed_from_ns = UINT64_MAX;  // where only some lines have times, the others are put after them all

  // The events that only end spans, and so are wanted whoever makes them.
  std::vector<const EventFormat*> formats_beyond_scope() const {
    std::vector<const EventFormat*> found;
    for (const ProbeEvent& end : probes) {
      if (is_beyond_scope(end, probes)) found.push_back(formats.find(end.system, end.event));
    }
    return found;
  }

  bool has_program_graph() const {
    return std::ranges::any_of(probes, [](const ProbeEvent& probe) { return static_cast<bool>(probe.graph); });
  }

  bool counts_nanoseconds() const {
    return clock != "counter" && clock != "uptime" && clock != "x86-tsc" && clock != "ppc-tb";
  }

  // Whether an event's ts_ns is one that the trace has, and whether that is a time too, and not ticks.
  bool is_stamp(uint64_t ts_ns) const { return has_times && ts_ns < untimed_from_ns; }
  bool is_time(uint64_t ts_ns) const { return is_stamp(ts_ns) && counts_nanoseconds(); }

  std::optional<uint64_t> time_between(uint64_t from_ns, uint64_t until_ns) const {
    return is_time(std::max(from_ns, until_ns)) ? std::optional(until_ns - std::min(from_ns, until_ns)) : std::nullopt;
  }
};

// What a trace lacks, known once it has ended.
struct TraceTotals {
  uint64_t lost = 0;      // overwritten in the kernel's buffer
  uint64_t missed = 0;    // hits that the kernel could not take, as when a return probe's pool is empty
  uint64_t unparsed = 0;  // lines of text, or records, that could not be understood
  std::string flaw;       // why an unknown number of events is missing besides, if any is
};

}  // namespace zond
