#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace zond {

// What one kernel event of a capture stands for, in the user's terms. The planner writes these, a recording keeps
// them, and the analyses need nothing else to give the same result live and from the file.
struct ProbeEvent {
  enum class Role : uint8_t {
    hit,    // stands alone
    entry,  // of a call whose exit is captured too
    exit,
    context,  // never shown: an analysis needs it, as --off-cpu needs sched_switch
  };

  std::string system;  // the event in tracefs
  std::string event;
  std::string name;   // what it is shown as; empty for the function tracers, whose events name themselves
  std::string typed;  // the probe that asked for it, as typed
  std::string condition;
  Role role = Role::hit;
  uint32_t call = 0;         // an entry and its exit have the same number
  bool is_silent = false;    // an entry that gives no line of its own: its values join the exit's
  bool as_function = false;  // a kprobe that stands in for the function tracer, and prints `function <-caller`
};

// The field in which a probe with `as_function` holds the return address.
constexpr const char* kCallerField = "zond_caller";

}  // namespace zond
