#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/value_style.h"

namespace zond {

// What makes a value readable: one of the forms of decode/forms, and the further fields that it takes.
struct ValueForm {
  std::string name;
  std::vector<std::string> parts;
  std::string decodes;                 // for --decode: the value in whose place this one is shown
  std::string result_field;            // of a call that must have succeeded for the value to be there
  std::optional<uint32_t> argv_index;  // of an exec's argument, or the first of several, for a kExecArgumentsEvent

  bool operator==(const ValueForm&) const = default;
  void members(auto& visit) { visit(name, parts, decodes, result_field, argv_index); }
};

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
  ValueForm form;                  // not among members(), whose order recordings depend on

  bool is_decoding() const { return !form.decodes.empty(); }

  // Each name of a field that it is made from, to read or to change.
  void for_each_field(const auto& visit) {
    for (std::string* name : {&field, &length_field, &high_field, &form.result_field}) visit(*name);
    for (std::string& name : guards) visit(name);
    for (std::string& name : form.parts) visit(name);
  }

  bool operator==(const ProbeValue&) const = default;
  void members(auto& visit) { visit(name, style, field, guards, length_field, high_field, is_behind_pointer, is_path); }
};

// Makes an event's hits the starts or the ends of spans, and no hits of their own.
struct SpanSide {
  uint32_t span = 0;  // the same on both sides; 0 for an event of no span
  bool is_end = false;
  bool is_per_process = false;
  bool ignores_scope = false;  // an end that any task or interrupt may make
  std::vector<std::string> keys;
  std::string condition;  // of the span as a whole

  // `is_in_program` holds for either side, and the others say which sides are system calls.
  void settle_reach(bool is_in_program, bool starts_in_call, bool ends_in_call) {
    is_per_process = is_in_program || (starts_in_call && ends_in_call);
    ignores_scope = is_end && !keys.empty() && !is_per_process && !ends_in_call;
  }

  explicit operator bool() const { return span != 0; }
  bool operator==(const SpanSide&) const = default;
  void members(auto& visit) { visit(span, is_end, is_per_process, ignores_scope, keys, condition); }
};

// A function's part in the call graph of a program.
struct GraphPart {
  enum class Is : uint8_t { none, root, callee };

  Is is = Is::none;
  uint32_t number = 0;     // by which the events of graph places name it; 0 if it has events of its own
  uint32_t code_size = 0;  // from its entry's probe on; 0 for a function that is seen only from its callers
  std::string condition;   // that a root's call must meet to begin a tree

  explicit operator bool() const { return is != Is::none; }
  bool operator==(const GraphPart&) const = default;
  void members(auto& visit) { visit(is, number, code_size, condition); }
};

// Where in a program an event comes from.
struct NamedPlace {
  uint64_t file_offset = 0;
  std::string name;  // "handle+0x1c"

  bool operator==(const NamedPlace&) const = default;
  void members(auto& visit) { visit(file_offset, name); }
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
  std::vector<ProbeValue> values;  // if it is displayed by its format, only the fields that have names or are addresses
  std::vector<NamedPlace> places;
  SpanSide span;
  GraphPart graph;

  bool begins_a_hit() const { return (role == Role::hit || role == Role::entry) && !span.is_end; }
};

// Whether the kernel's event is wanted from every task: it ends spans, and has no use that the scope narrows.
inline bool is_beyond_scope(const ProbeEvent& end, const std::vector<ProbeEvent>& all) {
  return end.span.ignores_scope && std::ranges::all_of(all, [&](const ProbeEvent& other) {
           return other.span.ignores_scope || other.event != end.event || other.system != end.system;
         });
}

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

// A program's graph has thousands of places, which share one event so that they attach at once. Go's have the second.
// It has the fields of a call's key, and one for each thing that may happen at a place, in this order. 0 is for no.
constexpr const char* kGraphPlaceEvent = "zond_graph";
constexpr const char* kGoGraphPlaceEvent = "zond_go_graph";
constexpr const char* kCameBackField = "zond_came_back";  // 1 more than the distance from a call's return address
constexpr const char* kEnteredField = "zond_entered";     // GraphPart::number of the function that begins
constexpr const char* kCalledField = "zond_called";       // the same of one that is about to be called, or jumped to
constexpr const char* kCallSizeField = "zond_call_size";  // of that instruction, if it is a call
constexpr const char* kLeavesField = "zond_leaves";       // 1 more than kPoppedField, at a return

// The kernel has copied a path from a program: its `result` is a pointer or an error, and `text` was at `address`.
constexpr const char* kPathCopyEvent = "zond_path";

// A program has been loaded. Its one value is the `count` arguments that it gets, from an `interpreter` if that is not
// its `file`.
constexpr const char* kExecArgumentsEvent = "zond_exec";

// Events whose names begin so have the path of a file that a system call uses, or with kNewDescriptorField of one that
// it has opened. The call's record gets that appended, for a value whose field is kAppendedField.
constexpr std::string_view kFileEvents = "zond_file";
constexpr const char* kNewDescriptorField = "descriptor";
constexpr const char* kAppendedField = "zond_appended";

// The system of the events that zond makes itself.
constexpr const char* kOwnSystem = "zond";

// It comes just before the event whose user stack it gives: its `frames` are lines, and a long stack takes several.
constexpr const char* kUserStackEvent = "user_stack";

}  // namespace zond
