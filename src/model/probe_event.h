#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/value_style.h"

namespace zond {

// A value as the user knows it, and the fields of an event that it is made from. Empty names stand for none.
struct ProbeValue {
  std::string name;
  ValueStyle style;
  std::string field;
  std::vector<std::string> guards;  // the pointers that were followed to it; if one is null, it is not known
  std::string length_field;
  std::string high_field;
  bool is_behind_pointer = false;  // text that its last guard points to
  bool is_path = false;            // text that a kPathCopyEvent may fill in later

  bool operator==(const ProbeValue&) const = default;
  void members(auto& visit) { visit(name, style, field, guards, length_field, high_field, is_behind_pointer, is_path); }
};

// What one kernel event of a capture stands for, in the user's terms. The planner writes these, a recording keeps
// them, and the analyses need nothing else to give the same result live and from the file.
struct ProbeEvent {
  enum class Role : uint8_t {
    hit,    // stands alone
    entry,  // of a call whose exit is captured too
    exit,
    context,  // never shown: an analysis needs it, as --off-cpu needs sched_switch
  };

  // How an exit finds its entry, with the help of kCallKeyField.
  enum class Pairing : uint8_t { by_task, by_frame, by_goroutine };

  enum class Display : uint8_t { by_format, place_and_values, values };

  std::string system;  // the event in tracefs
  std::string event;
  std::string name;   // what it is shown as; empty for the function tracers, whose events name themselves
  std::string typed;  // the probe that asked for it, as typed
  std::string condition;
  Role role = Role::hit;
  uint32_t call = 0;         // an entry and its exit have the same number
  bool is_silent = false;    // an entry that gives no line of its own: its values join the exit's
  bool as_function = false;  // a kprobe that stands in for the function tracer, and prints `function <-caller`
  Pairing pairing = Pairing::by_task;
  int64_t key_offset = 0;          // to add to kCallKeyField, so that an entry's and its exit's are equal
  bool jumps_to_itself = false;    // so that calls in progress may share a frame
  bool may_return_unseen = false;  // it can end in a library's function, which a program may have replaced
  Display display = Display::by_format;
  std::vector<ProbeValue> values;  // unless it is displayed by its format

  bool begins_a_hit() const { return role == Role::hit || role == Role::entry; }
};

// The field in which a probe with `as_function` holds the return address.
constexpr const char* kCallerField = "zond_caller";

// The stack pointer, or the goroutine. In Go the frame is the next field less the one after it.
constexpr const char* kCallKeyField = "zond_key";
constexpr const char* kStackPointerField = "zond_sp";
constexpr const char* kStackTopField = "zond_stack_top";

// What a return instruction of 32-bit ARM still has to take off the stack.
constexpr const char* kPoppedField = "zond_popped";

// The low half of the return address, where other functions may end too; else 0.
constexpr const char* kReturnAddressField = "zond_return";

// 0 where a call jumps to code that cannot be followed, so that neither its result nor its duration is known.
constexpr const char* kHasReturnedField = "zond_has_result";

// An entry that was held back until its call turned out to be a hit has the time of the exit. These say how long before
// that the call began, and on which CPU.
constexpr const char* kAgeField = "zond_age_ns";
constexpr const char* kFirstCpuField = "zond_first_cpu";

// In a graph that leaves out the functions that return nothing: the return address, at an entry.
constexpr const char* kGraphCallerField = "zond_called_from";

// A thread leaves frames without returning from them. It has kCallKeyField too.
constexpr const char* kUnwindingEvent = "zond_unwinding";
constexpr const char* kUnwindingStepField = "zond_step";
enum class UnwindingStep : uint8_t { begins, exception_lands, longjmp_lands };

// The kernel has copied a path from a program: its `result` is a pointer or an error, and `text` was at `address`.
constexpr const char* kPathCopyEvent = "zond_path";

// The system of the events that zond makes itself.
constexpr const char* kOwnSystem = "zond";

// It comes just before the event whose user stack it gives: its `frames` are lines, and a long stack takes several.
constexpr const char* kUserStackEvent = "user_stack";

}  // namespace zond
