#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "wire/bpf.h"
#include "wire/sampling.h"

namespace zond {

// One thing that the agent does to the kernel. A relative path is in tracefs.
struct Action {
  enum class Op : uint8_t {
    write,  // after truncating, which clears a list such as set_ftrace_filter
    append,
    make_directory,
    remove_directory,
    hold,  // keeps the file open until `release`, or until the agent dies
    release,
    append_threads,  // every thread of the process whose id is the text
    expect_lines,    // fails unless the file has just the text's lines, in any order
    claim,           // tells other zonds that the thing named by the path is in use
    remove_probe,    // appends, unless that would erase someone else's recording; the text is "-:GROUP/EVENT"
    append_task,     // the task whose id is the text, by the id that tracing knows it by
    hold_as,         // like `hold`, under the descriptor whose number is the text
    watch,           // sets Step::watchpoint, until `release`
    guard,           // until `unguard`, whoever opens the file for writing waits, and the capture stops
    unguard,
    avoid_cpus,  // the agent runs no more on those of the text, such as "0,2"
    // For these the path is only a name for people, but where it says otherwise.
    bpf_create,  // Step::map
    bpf_load,    // Step::program
    bpf_attach,  // Step::link
    bpf_run,     // the last program, once, with the file at the path open
    bpf_store,   // a word in map 0; the text is "OFFSET WORD"
    bpf_detach,  // all links
    bpf_close,   // all objects
  };

  Op op = Op::write;
  std::string path;
  std::string text;

  bool operator==(const Action&) const = default;
  void members(auto& visit) { visit(op, path, text); }
};

namespace wire {

struct Watchpoint {
  enum class Owner : uint8_t { cpus, process, command };  // A command's starts with its exec.
  uint64_t address = 0;
  uint64_t size = 0;
  bool sees_reads = false;
  bool is_sampled = false;
  uint64_t tag = 0;  // for perf_event_attr::config
  Owner owner = Owner::cpus;
  std::vector<int32_t> ids;

  void members(auto& visit) { visit(address, size, sees_reads, is_sampled, tag, owner, ids); }
};

}  // namespace wire

struct Step {
  Action apply;
  std::vector<Action> undo;  // journalled before `apply` runs, so it must be harmless if that never did
  bool is_optional = false;  // its failure is reported, and set-up goes on
  bool is_borrowed = false;  // a shared setting: if someone else has changed it since, it is theirs and is not undone
  wire::Watchpoint watchpoint;
  std::optional<wire::BpfMap> map;
  std::optional<wire::BpfProgram> program;
  std::optional<wire::BpfLink> link;

  void members(auto& visit) { visit(apply, undo, is_optional, is_borrowed, watchpoint, map, program, link); }
};

// For people, in the manner of a shell.
std::string describe(const Action& action);
std::string describe(const Step& step);
std::string describe(const wire::SampledEvent& event);

// What an engine has the agent do.
struct Setup {
  std::vector<Step> steps;
  std::vector<Action> switch_on;
  std::vector<Action> switch_off;
  std::vector<std::string> notes;
  std::vector<Step> steps_if_skipped;       // see wire::Start
  std::vector<wire::SampledEvent> sampled;  // for people: the Readout has what the agent is told
};

}  // namespace zond
