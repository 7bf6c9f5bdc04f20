#pragma once

#include "engine/tracefs/tracer_choice.h"
#include "resolve/resolve.h"

namespace zond {

// A place as a line of dynamic_events spells it.
struct ProbePlace {
  std::string place;
  std::vector<FetchArgument> arguments;
};

// A probe to define in dynamic_events.
struct DynamicProbe {
  ProbeEvent event;
  std::string place;
  bool at_return = false;
  std::optional<uint32_t> max_active;  // left to the planner unless the user gave it
  std::vector<FetchArgument> arguments;
  bool is_optional = false;  // see Site
  std::string refusal_hint;
  bool is_user = false;
  std::vector<ProbePlace> more_places;  // of the same event, so with arguments of the same names and types
  std::string required_filter;          // events that fail it are not the probe's at all
  bool is_on_event = false;             // its place is a tracepoint
};

// An event that the kernel already has.
struct StaticEvent {
  ProbeEvent event;
  std::string kernel_filter;
  bool has_user_stack = true;       // if the question takes any
  bool is_enabled_already = false;  // for another probe, which has the filter of both
};

// The events and the functions that some sites come to in tracefs.
struct Selection : Findings {
  std::vector<const TraceableFunction*> functions;       // for the function tracers and the profiler
  std::vector<ProbeEvent> function_events;               // one for each probe that chose some of them
  std::map<std::string_view, std::string_view> aliases;  // from ftrace's name for a function to the user's
  std::vector<std::string> awaited_functions;            // of modules that are not loaded, as lines of a filter
  std::vector<DynamicProbe> dynamic_probes;
  std::vector<StaticEvent> static_events;
  std::vector<std::string> held_files;  // whose paths a probe's definition cannot spell
  std::vector<Step> watchpoints;
  std::vector<std::optional<uint32_t>> system_calls;  // the numbers of those that are probed
  std::set<std::string> event_names;                  // in our group
  std::set<std::string> site_keys;                    // so that two probes that mean the same count once
};

// The agent opens Selection::held_files under this descriptor and those after it.
constexpr int kFirstHeldDescriptor = 500;

// What the parts that choose events share.
struct Selecting {
  const Question& question;
  const Kernel& kernel;
  const Session& session;
  const TracerChoice& choice;
  Selection& selection;
};

// They come before the roots' probes, so that at one place a root's entry is recorded first.
void select_graph_places(const Selecting& selecting, const Callees& callees);

// Throws Error for a probe that tracefs cannot serve on this kernel.
void select_probes(const Selecting& selecting, const std::vector<ResolvedProbe>& probes);

}  // namespace zond
