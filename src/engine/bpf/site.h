#pragma once

#include <deque>

#include "decode/bound_condition.h"
#include "engine/bpf/kernel_facts.h"
#include "engine/bpf/layout.h"
#include "resolve/resolve.h"
#include "symbols/architecture.h"

namespace zond::bpf {

// The values of an entry, an exit or a lone hit, laid out as tracefs would record them. A text has room of its own
// behind the fields, which the reader closes up.
struct Record {
  ProbeEvent event;
  EventFormat format;
  uint32_t fixed_size = 0;
  uint32_t text_size = 0;

  uint32_t size() const;
  uint32_t text_offset(const Field& field) const;
};

// Where a program runs.
struct Hook {
  enum class Kind : uint8_t {
    trampoline,  // fentry or fexit
    session,     // kprobe.multi, with one program for the entry and the exit
    kprobe,
    uprobe,
    raw_tracepoint,
    tracepoint,
    system_call,  // the raw tracepoint of them all, or perf's
  };
  Kind kind = Kind::trampoline;
  bool at_return = false;
  bool takes_perfs_event = false;  // of a system call, so that the program cannot be preempted
  Switch on_with = kAnyProgram;
  std::string target;  // a function, a file, or a tracepoint as "SYSTEM/NAME"
  uint64_t place = 0;  // an address, an offset in the file, or a system call's number
  uint64_t semaphore = 0;
  uint32_t type_id = 0;
  std::vector<bool> are_pointers;  // of a trampoline: the function's parameters, and then any result
  size_t parameter_count = 0;

  std::vector<FetchArgument> arguments;  // for the fields of the record
  CallKey key;                           // in a program
  const Tracepoint* tracepoint = nullptr;

  bool is_through_perf() const { return kind == Kind::tracepoint || takes_perfs_event; }
  // With 0, the event would be kept from everybody who samples it with perf.
  int result() const { return is_through_perf() ? 1 : 0; }
};

// One of a histogram's keys, or its value.
struct Column {
  enum class Kind : uint8_t { field, task_name, thread, process, cpu, probe, caller, stack, duration };
  Kind kind = Kind::field;
  bool is_of_exit = false;
  bool is_text = false;
  bool names_function = false;
  ProbeValue value;     // of a field
  uint32_t offset = 0;  // in the key
  uint32_t size = 0;
};

// How the program for many system calls comes by one field. Those of a site are rows of a table that it goes through.
struct SystemCallRead {
  enum class Kind : uint8_t { descriptor, bytes, text, word };

  Kind kind = Kind::word;
  bool is_of_exit = false;
  uint8_t argument = 0;                   // from 0, or kResultWord
  std::optional<int16_t> pointer_offset;  // if a pointer at that distance from the argument leads on
  int16_t offset = 0;
  uint16_t size = 0;
  Field field;

  // Whether the exit tries again if the page was not in memory at the entry.
  bool is_retried() const {
    return kind != Kind::descriptor && !is_of_exit && !pointer_offset && offset == 0 &&
           field.storage == Field::Storage::data_loc;
  }
};

// A site as programs serve it. It must stay where it is, since its parts point to each other.
struct ProbedSite {
  enum class Output : uint8_t { events, counts, histogram };

  uint32_t number = 0;
  Output output = Output::events;
  Record first;  // the entry, or all that there is
  std::optional<Record> exit;
  Hook hook;
  std::vector<Hook> exit_hooks;
  uint64_t function = 0;                 // its address, in the kernel
  std::vector<FetchArgument> constants;  // fields that the reader fills in, so that many places share a program

  std::optional<BoundCondition> condition;  // unless that is left to the host
  std::vector<Column> keys;
  std::optional<Column> value;
  std::vector<Column> sums;
  uint32_t key_size = kWord;
  uint32_t frames = 0;  // of the stack, in a message or at the end of a key

  // Nothing leaves the kernel, and nothing is counted, until the call returns.
  bool waits_for_exit = false;
  bool is_of_tasks = false;  // and no probe
  bool has_self_time = false;
  // It has no code of its own, and its hits come from the program for many system calls.
  std::optional<std::vector<SystemCallRead>> reads;
  size_t first_probe = 0;  // where its events are among TraceInfo::probes

  bool is_decided_at_exit() const { return exit && condition && condition->needs_exit(); }
  uint32_t exit_offset() const { return sizeof(Message) + first.size(); }
  bool is_plain_tracepoint() const {
    return (hook.kind == Hook::Kind::tracepoint || hook.kind == Hook::Kind::raw_tracepoint) && !is_of_tasks &&
           first.event.display == ProbeEvent::Display::by_format;
  }
  uint32_t message_size() const { return exit_offset() + (exit ? exit->size() : 0); }
};

// The ids of zond's own formats begin here, far above the kernel's.
constexpr uint32_t kFirstFormatId = 0x8000;
constexpr size_t kMostSites = 16000;

// Makes the format that a kprobe with those arguments would have. Throws EngineCannot for a type that it lacks.
Record record_of(ProbeEvent event, const std::vector<FetchArgument>& arguments, uint32_t id);
// Of those of a tracepoint's fields that are `wanted`.
Record record_of(ProbeEvent event, const Tracepoint& tracepoint, const std::vector<std::string>& wanted, uint32_t id);

// What an argument's type says.
struct FetchType {
  enum class Shape : uint8_t { number, text, array, bytes };
  Shape shape = Shape::number;
  uint32_t size = kWord;  // of a number or an element
  uint32_t count = 1;
  uint32_t most_bytes = 0;
  char style = 'x';  // u, s or x; p for a symbol, c for a character

  static FetchType of(const FetchArgument& argument);
};

// Nothing if one of the site's fields is more than the table can say.
std::optional<std::vector<SystemCallRead>> system_call_reads(const ProbedSite& site, const Architecture& architecture);

// The fields in which a kprobe's record says where it is from.
constexpr const char* kPlaceField = "__probe_ip";
constexpr const char* kReturnedField = "__probe_func";
constexpr const char* kReturnedToField = "__probe_ret_ip";

}  // namespace zond::bpf
