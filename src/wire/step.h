#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
    // A hardware watchpoint until `release`:
    // "0xADDRESS SIZE w|rw 0xTAG counted|sampled cpus N...|process PID|command PID"
    watch,
    guard,  // until `unguard`, whoever opens the file for writing waits, and the capture stops
    unguard,
    avoid_cpus,  // the agent runs no more on those of the text, such as "0,2"
  };

  Op op = Op::write;
  std::string path;
  std::string text;

  bool operator==(const Action&) const = default;
  void members(auto& visit) { visit(op, path, text); }
};

struct Step {
  Action apply;
  std::vector<Action> undo;  // journalled before `apply` runs, so it must be harmless if that never did
  bool is_optional = false;  // its failure is reported, and set-up goes on
  bool is_borrowed = false;  // a shared setting: if someone else has changed it since, it is theirs and is not undone

  void members(auto& visit) { visit(apply, undo, is_optional, is_borrowed); }
};

// For people, in the manner of a shell.
std::string describe(const Action& action);

}  // namespace zond
