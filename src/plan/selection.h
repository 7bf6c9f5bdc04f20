#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/probe_event.h"
#include "plan/kernel.h"
#include "plan/request.h"

namespace zond {

// `name=definition` in a probe's line of dynamic_events.
struct FetchArgument {
  std::string name;
  std::string definition;
  std::string typed;                // the user's word, for an error to point at; empty if zond added the argument
  std::optional<ProbeValue> value;  // for one from the source; a constant has no name and no definition

  // One that is fetched for the sake of another, or of pairing, and is not shown.
  bool is_helper() const { return !value && name.starts_with("zond_") && name != kCallerField; }
  const std::string& shown_name() const { return value ? value->name : name; }
};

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
  bool is_optional = false;  // one of a glob's matches: if the kernel refuses it, the rest go on
  std::string refusal_hint;  // the likely reason if the kernel gives none
  bool is_user = false;
  std::vector<ProbePlace> more_places;  // of the same event, so with arguments of the same names and types
  std::string required_filter;          // events that fail it are not the probe's at all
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
  std::vector<std::shared_ptr<const Binary>> binaries;           // that have probes
  std::set<std::string> probed_files;                            // their paths on the target
  std::vector<std::string> held_files;                           // whose paths a probe's definition cannot spell
  std::vector<std::pair<std::string, std::string>> watchpoints;  // as typed, and as Action::Op::watch takes them
  std::string program_symbols;  // as lines of kallsyms: the functions of a program whose variable is watched

  std::vector<std::string> awaited_modules;    // not loaded yet
  std::vector<std::string> awaited_functions;  // in those, as lines of a function filter

  std::set<std::string> event_names;  // in our group
  std::set<std::string> site_keys;    // so that two probes that mean the same count once
  size_t exit_places = 0;
  bool filter_applies = false;  // to at least one probe

  // Adds a note unless it is there, or a glob has already brought many.
  void note(const std::string& text);
};

// The agent opens Selection::held_files under this descriptor and those after it.
constexpr int kFirstHeldDescriptor = 500;

// What names a call at its entry or at its exit: the fields that probe_event.h has for that, and
// ProbeEvent::key_offset.
struct CallKey {
  std::vector<FetchArgument> arguments;
  int64_t offset = 0;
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
  bool is_user = false;
  bool is_one_hit = false;  // a system call: it has no line for its entry, and shows no place

  // What at_exit is to be if zond adds the result by itself. Without this, the result is taken for an int.
  std::optional<std::vector<FetchArgument>> at_exit_with_result;
  std::vector<std::string> other_fields;  // that a condition could have named, for an error to list

  // Events of the system "syscalls", in place of probes.
  std::string entry_tracepoint;
  std::string exit_tracepoint;

  std::string return_place;                   // if the return probe is not at `place`
  std::vector<ProbePlace> exit_instructions;  // in place of a return probe, each with arguments of its own
  std::string exit_guard;                     // the one of those that says whether the result is there
  ProbeEvent::Pairing pairing = ProbeEvent::Pairing::by_task;
  CallKey entry_key;
  CallKey exit_key;
  bool jumps_to_itself = false;
  bool may_return_unseen = false;
};

// The probe's own condition, and the request's filter if the probe has its fields. Throws UsageError if the probe's
// own names a field that is not among `fields`.
std::string condition_for(const Request& request, const Probe& probe, const std::vector<std::string>& fields,
                          Selection& selection, const std::vector<std::string>& other_fields = {});

// Adds one dynamic probe, or an entry and an exit when the question needs both.
void add_site(const Request& request, const Probe& probe, ProbeSite site, Selection& selection);

// It ends the selection, where another Error would only skip one of a glob's matches.
class TooManySites : public Error {
 public:
  using Error::Error;
};

// Selects each of a probe's matches. Those that fail are skipped with a note, unless all do.
void select_each(const Probe& probe, size_t count, std::string_view noun, Selection& selection,
                 const std::function<void(size_t)>& select);

}  // namespace zond
