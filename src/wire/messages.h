#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/frames.h"
#include "wire/sampling.h"
#include "wire/step.h"
#include "wire/stop_conditions.h"

// What zond asks of zond-agent, each request followed by its reply. Any request may get a Failure instead.
namespace zond::wire {

constexpr uint32_t kProtocolVersion = 6;

enum class Type : uint8_t {
  failure = 1,
  hello,
  welcome,
  query,
  answers,
  spawn,
  spawned,
  lock,
  locked,
  apply,
  applied,
  start,
  started,
  pages,
  round,
  stop,
  stopped,
  undo,
  undone,
  end_command,
  command_ended,
  task_ids,
  time_loop,
  loop_time,
  stopping,
  bpf_trial,
  bpf_read,
  bpf_contents,
};

struct Failure {
  static constexpr Type kType = Type::failure;
  std::string message;
  std::string hint;
  void members(auto& visit) { visit(message, hint); }
};

struct Hello {
  static constexpr Type kType = Type::hello;
  uint32_t version = kProtocolVersion;
  std::string label;  // the command line, for other zonds to name this capture by
  void members(auto& visit) { visit(version, label); }
};

struct Welcome {
  static constexpr Type kType = Type::welcome;
  uint32_t version = kProtocolVersion;
  int32_t pid = 0;
  uint32_t uid = 0;
  std::string session;  // unique on the target; it names the instances and the probe group
  std::string machine;
  std::string release;
  bool big_endian = false;
  std::string tracefs;        // where it is mounted; empty if the agent has a mount of its own
  int32_t tracefs_error = 0;  // errno, if there is no way to it
  bool is_in_pid_namespace = false;
  void members(auto& visit) {
    visit(version, pid, uid, session, machine, release, big_endian, tracefs, tracefs_error, is_in_pid_namespace);
  }
};

// A relative path is in tracefs. A part of the path with `*` stands for all names that match it.
struct FileQuery {
  enum class Kind : uint8_t { read, exists, part };  // A part's path has no wildcards: see try_read_part().
  static constexpr uint32_t kLargestPart = 1 << 20;
  std::string path;
  Kind kind = Kind::read;
  uint64_t offset = 0;
  uint32_t size = 0;
  void members(auto& visit) { visit(path, kind, offset, size); }
};

struct Query {
  static constexpr Type kType = Type::query;
  std::vector<FileQuery> files;
  void members(auto& visit) { visit(files); }
};

struct FileAnswer {
  std::string path;
  int32_t error = 0;
  std::string content;
  void members(auto& visit) { visit(path, error, content); }
};

struct Answers {
  static constexpr Type kType = Type::answers;
  std::vector<FileAnswer> files;
  void members(auto& visit) { visit(files); }
};

// Forks the user's command, which then waits for Start.
struct Spawn {
  static constexpr Type kType = Type::spawn;
  std::vector<std::string> arguments;
  bool stdout_to_stderr = false;
  std::string user;  // a name or number in the target's /etc/passwd; empty for the agent's own
  bool has_fixed_addresses = false;
  void members(auto& visit) { visit(arguments, stdout_to_stderr, user, has_fixed_addresses); }
};

struct Spawned {
  static constexpr Type kType = Type::spawned;
  int32_t pid = 0;
  void members(auto& visit) { visit(pid); }
};

// Keeps other zonds from setting up until Start, so that what the plan saw stays true. Sweeps up after dead ones.
struct Lock {
  static constexpr Type kType = Type::lock;
  bool sweep = true;
  void members(auto& visit) { visit(sweep); }
};

struct OtherCapture {
  int32_t pid = 0;  // of its agent
  std::string session;
  std::string label;
  std::vector<std::string> claims;
  bool is_running = false;
  void members(auto& visit) { visit(pid, session, label, claims, is_running); }
};

struct Locked {
  static constexpr Type kType = Type::locked;
  std::vector<OtherCapture> others;  // running, or dead and not wholly swept
  std::vector<OtherCapture> swept;
  std::vector<std::string> left;  // what could not be removed, and why
  void members(auto& visit) { visit(others, swept, left); }
};

struct Apply {
  static constexpr Type kType = Type::apply;
  std::vector<Step> steps;
  void members(auto& visit) { visit(steps); }
};

struct StepFailure {
  uint32_t index = 0;
  int32_t error = 0;
  std::string kernel_log;  // what the step added to error_log, or what the BPF verifier said
  void members(auto& visit) { visit(index, error, kernel_log); }
};

struct Applied {
  static constexpr Type kType = Type::applied;
  std::vector<StepFailure> failures;  // of optional steps; the last may be of the step that ended the set-up
  std::string printed;                // by BPF iterators
  void members(auto& visit) { visit(failures, printed); }
};

// Applies steps of BPF to objects of its own, which it then closes. The reply is Applied, with every failure.
struct BpfTrial {
  static constexpr Type kType = Type::bpf_trial;
  std::vector<Step> steps;
  void members(auto& visit) { visit(steps); }
};

struct BpfRead {
  static constexpr Type kType = Type::bpf_read;
  std::vector<Action> first;
  bool waits_for_programs = false;  // then, for those that are running
  std::vector<BpfCells> parts;
  void members(auto& visit) { visit(first, waits_for_programs, parts); }
};

struct BpfContents {
  static constexpr Type kType = Type::bpf_contents;
  std::vector<std::string> parts;  // the cells that are not empty
  uint64_t skipped = 0;            // runs of programs that the kernel has passed over so far
  void members(auto& visit) { visit(parts, skipped); }
};

struct BpfRing {
  uint32_t map = 0;
  uint32_t cpu = 0;
  uint32_t bytes = 0;
  void members(auto& visit) { visit(map, cpu, bytes); }
};

struct PageSource {
  std::string path;  // a trace_pipe_raw
  uint32_t page_size = 0;
  uint32_t commit_size = 0;
  uint32_t data_offset = 0;
  bool is_held = false;         // it is read only once the capture has stopped
  std::optional<BpfRing> ring;  // in place of all that; its "pages" are runs of perf's records
  void members(auto& visit) { visit(path, page_size, commit_size, data_offset, is_held, ring); }
};

// Asks for the ids that tracing knows tasks by, those of the root pid namespace, and answers with them; 0 for none.
struct TaskIds {
  static constexpr Type kType = Type::task_ids;
  std::vector<int32_t> ids;
  bool are_from_proc = false;  // which may have been mounted outside the agent's namespace
  void members(auto& visit) { visit(ids, are_from_proc); }
};

// After Started come Pages and Rounds, and at last Stopped. Meanwhile the agent still answers Query and BpfRead.
struct Start {
  static constexpr Type kType = Type::start;
  std::vector<PageSource> sources;
  std::vector<Action> switch_on;
  std::vector<Action> switch_off;
  uint64_t duration_ns = 0;      // 0 for no limit
  uint64_t round_ns = 0;         // the longest wait between rounds
  std::vector<int32_t> watched;  // the capture ends when all these tasks have
  Sampling sampling;
  StopConditions stop_conditions;
  bool is_paused = false;
  bool redirects_markers = false;  // the command finds `marker_buffer`'s trace_marker and tracing_on at the usual paths
  std::string marker_buffer;
  bool outlasts_command = false;       // until a Stop says otherwise, as the command may leave children
  std::vector<Step> steps_if_skipped;  // once the kernel has skipped a BPF program, to put others in its place
  uint32_t backlog_bytes = 0;          // more than the usual may wait in the agent, while zond is busy
  void members(auto& visit) {
    visit(sources, switch_on, switch_off, duration_ns, round_ns, watched, sampling, stop_conditions, is_paused,
          redirects_markers, marker_buffer, outlasts_command, steps_if_skipped, backlog_bytes);
  }
};

struct Started {
  static constexpr Type kType = Type::started;
  uint64_t ts_ns = 0;
  void members(auto& visit) { visit(ts_ns); }
};

struct Pages {
  static constexpr Type kType = Type::pages;
  uint32_t source = 0;
  std::vector<ByteView> pages;  // each without its unused end
  void members(auto& visit) { visit(source, pages); }
};

// Every source has been read up to `ts_ns` (CLOCK_MONOTONIC), but for those that are behind.
struct Round {
  static constexpr Type kType = Type::round;
  uint64_t ts_ns = 0;
  std::vector<uint32_t> behind;
  void members(auto& visit) { visit(ts_ns, behind); }
};

struct Stop {
  static constexpr Type kType = Type::stop;
  enum class How : uint8_t {
    now,
    with_command,      // when that has ended
    without_the_rest,  // now, and the pages that have not been sent stay in the kernel
  };
  How how = How::now;
  void members(auto& visit) { visit(how); }
};

struct Stopped {
  static constexpr Type kType = Type::stopped;
  enum class Reason : uint8_t { asked, duration, command_ended, tasks_ended, signal, alarm, rate, writer };
  uint64_t ts_ns = 0;
  Reason reason = Reason::asked;
  std::vector<std::string> files_with_writer;  // these two are among the guarded files
  std::vector<std::string> replaced_files;
  void members(auto& visit) { visit(ts_ns, reason, files_with_writer, replaced_files); }
};

// The probes are off, and the last pages follow.
struct Stopping {
  static constexpr Type kType = Type::stopping;
  uint64_t ts_ns = 0;
  Stopped::Reason reason = Stopped::Reason::asked;
  void members(auto& visit) { visit(ts_ns, reason); }
};

// Undoes all steps so far. The agent does the same by itself when its stdin closes.
struct Undo {
  static constexpr Type kType = Type::undo;
  void members(auto& visit) { visit(); }
};

struct Undone {
  static constexpr Type kType = Type::undone;
  std::vector<std::string> left;
  void members(auto& visit) { visit(left); }
};

// Sends SIGTERM to the command if it still runs.
struct EndCommand {
  static constexpr Type kType = Type::end_command;
  void members(auto& visit) { visit(); }
};

struct CommandEnded {
  static constexpr Type kType = Type::command_ended;
  enum class How : uint8_t { by_itself, terminated, still_running };
  How how = How::by_itself;
  int32_t status = 0;  // as a shell gives it
  void members(auto& visit) { visit(how, status); }
};

}  // namespace zond::wire
