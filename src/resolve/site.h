#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <variant>

#include "model/probe_event.h"
#include "model/tid.h"
#include "probe/operand.h"
#include "target/kernel.h"

namespace zond {

// A symbol whose name is unique, and an offset from it. Without a symbol, the offset is an address.
struct KernelCode {
  std::string symbol;
  uint64_t offset = 0;
  std::string awaited_module;  // that has the symbol, and is not loaded yet
  uint64_t address = 0;        // 0 if it is not known
};

struct UserCode {
  std::string path;
  uint64_t offset = 0;     // both are in the file
  uint64_t semaphore = 0;  // of a USDT probe, if it has one
  std::string name;        // as NamedPlace has it
};

struct SystemCall {
  std::string kernel_name;
  KernelCode function;
  std::optional<uint32_t> number;  // unless it is newer than zond
  // For those of Site::at_entry that are no more than an argument's number, the tracepoint's field that has it.
  std::map<std::string, std::string> event_fields;
};

struct WatchedMemory {
  enum class Owner : uint8_t { kernel, task, command };
  uint64_t address = 0;
  uint64_t size = 0;
  Owner owner = Owner::kernel;
  Tid task = 0;
  bool sees_reads = false;
};

using Place = std::variant<KernelCode, UserCode, SystemCall, const Tracepoint*, WatchedMemory>;

struct Fetch;

// One thing to fetch at each hit.
struct FetchArgument {
  std::string name;
  Operand operand;
  std::string type;                 // of the probe language: "u32", "string"; empty for a word
  std::string typed;                // the user's word, for an error to point at; empty if zond added the argument
  std::optional<ProbeValue> value;  // for one from the source; a constant has no name and no operand
  // What finish_values() has still to act on; see Fetch.
  std::string length_name;
  std::shared_ptr<const Fetch> decoded;

  bool is_decoding() const { return value && value->is_decoding(); }

  // One that is fetched for the sake of another, or of pairing, and is not shown.
  bool is_helper() const { return !value && name.starts_with("zond_") && name != kCallerField; }
  const std::string& shown_name() const { return value ? value->name : name; }
};

struct FetchPlace {
  Place place;
  std::vector<FetchArgument> arguments;
};

// What names a call at its entry or at its exit: the fields that probe_event.h has for that, and
// ProbeEvent::key_offset.
struct CallKey {
  std::vector<FetchArgument> arguments;
  int64_t offset = 0;
};

// A place to probe, and what to fetch there. Any engine can take it.
struct Site {
  std::string name;  // to show
  Place place;
  std::vector<FetchArgument> at_entry;
  std::vector<FetchArgument> at_exit;
  bool is_function_start = true;  // so it has a return and a duration
  bool as_function = false;       // see ProbeEvent
  bool is_one_hit = false;        // it has no line for its entry, and shows no place
  bool is_optional = false;       // one of several matches: if the kernel refuses it, the rest go on
  std::string refusal_hint;       // the likely reason if the kernel gives none

  // What at_exit is to be if zond adds the result by itself. Without this, the result is taken for an int.
  std::optional<std::vector<FetchArgument>> at_exit_with_result;
  std::vector<std::string> other_fields;  // that a condition could have named, for an error to list

  // How a call in a program ends.
  std::optional<Place> return_place;          // if the return probe is not at `place`
  std::vector<FetchPlace> exit_instructions;  // in place of a return probe, each with arguments of its own
  std::string exit_guard;                     // the one of those that says whether the result is there
  ProbeEvent::Pairing pairing = ProbeEvent::Pairing::by_task;
  CallKey entry_key;
  CallKey exit_key;
  bool jumps_to_itself = false;
  bool may_return_unseen = false;

  std::vector<ProbeValue> named_fields;  // of a tracepoint without values: those that have names or are addresses
  SpanSide span;
  GraphPart graph;

  // What the question needs of it.
  std::string condition;
  bool needs_entry = true;
  bool needs_exit = false;
  bool shows_entry = true;  // else its values join the exit's

  bool is_user() const { return std::holds_alternative<UserCode>(place); }
  bool fetches(const auto& is_such) const {
    return std::ranges::any_of(at_entry, is_such) || std::ranges::any_of(at_exit, is_such);
  }
};

}  // namespace zond
