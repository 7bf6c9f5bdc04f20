#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "decode/probe_event.h"
#include "plan/kernel.h"
#include "plan/request.h"

namespace zond {

// `name=definition` in a probe's line of dynamic_events.
struct FetchArgument {
  std::string name;
  std::string definition;
  std::string typed;  // the user's word, for an error to point at; empty if zond added the argument
};

// A probe to define in dynamic_events.
struct DynamicProbe {
  ProbeEvent event;
  std::string place;
  bool at_return = false;
  std::optional<uint32_t> max_active;  // left to the planner unless the user gave it
  std::vector<FetchArgument> arguments;
  bool is_optional = false;  // one of a glob's matches: if the kernel refuses it, the rest go on
  std::string refusal_hint;  // the likely reason if the kernel gives none
};

// An event that the kernel already has.
struct StaticEvent {
  ProbeEvent event;
  std::string kernel_filter;
};

// What the probes of a request come to on one kernel.
struct Selection {
  std::vector<const TraceableFunction*> functions;       // for the function tracers and the profiler
  std::vector<ProbeEvent> function_events;               // one for each probe that chose some of them
  std::map<std::string_view, std::string_view> aliases;  // from ftrace's name for a function to the user's
  std::vector<DynamicProbe> dynamic_probes;
  std::vector<StaticEvent> static_events;
  std::vector<std::string> notes;

  std::set<std::string> event_names;  // in our group
  std::set<std::string> site_keys;    // so that two probes that mean the same count once
  bool filter_applies = false;        // to at least one probe
};

// A place where the kernel is to put a probe, and what to fetch there.
struct ProbeSite {
  std::string name;  // to show
  std::string place;
  std::vector<FetchArgument> at_entry;
  std::vector<FetchArgument> at_exit;
  bool is_function_start = true;  // so it has a return and a duration
  bool as_function = false;
  bool is_optional = false;
  std::string refusal_hint;
};

// The probe's own condition, and the request's filter if the probe has its fields. Throws UsageError if the probe's
// own names a field that is not among `fields`.
std::string condition_for(const Request& request, const Probe& probe, const std::vector<std::string>& fields,
                          Selection& selection);

// Adds one dynamic probe, or an entry and an exit when the question needs both.
void add_site(const Request& request, const Probe& probe, ProbeSite site, Selection& selection);

}  // namespace zond
