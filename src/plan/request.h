#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "decode/event.h"
#include "probe/histogram_spec.h"
#include "probe/probe.h"

namespace zond {

// Whose events are wanted. Empty lists narrow nothing.
struct Scope {
  std::vector<Tid> processes;
  std::vector<Tid> threads;
  std::vector<std::string> names;  // globs
  std::vector<uint32_t> cpus;
  std::string cgroup;
  bool command_only = false;

  bool narrows_by_id() const { return command_only || !processes.empty() || !threads.empty(); }
};

// The flight recorder.
struct Ring {
  std::vector<Probe> until;
  uint64_t after_ns = 0;
};

// What the user wants captured, whatever the kernel.
struct Request {
  enum class Question : uint8_t { count, trace, graph };
  enum class Engine : uint8_t { automatic, graph, probes, profiler };

  Question question = Question::trace;
  std::vector<Probe> probes;
  std::string filter;
  std::string program;  // that the command runs, if there is one
  Scope scope;
  Engine engine = Engine::automatic;
  bool returns = false;
  bool stack = false;
  bool user_stack = false;
  bool off_cpu = false;
  bool take_over = false;
  bool unsafe_returns = false;  // the kernel's return probes may go into programs
  std::optional<uint64_t> buffer_bytes;
  std::vector<std::string> kernel_debug_files;

  bool shows_marks = false;
  bool lends_marker_files = false;  // to the command, at the usual paths
  bool paused = false;
  bool printk = false;
  std::vector<std::string> modules;  // that may be loaded during the capture
  uint64_t max_rate = 0;             // events a second; 0 for no limit
  std::optional<Ring> ring;

  // For `hist` and `count`. Where the kernel adds hits up, the capture delivers no events.
  std::optional<HistogramSpec> histogram;
  bool may_aggregate_in_kernel = false;
  bool needs_kernel_aggregation = false;
  std::string why_events_are_needed;

  // For `latency` and `trace --tracer`, in place of probes.
  std::vector<std::string> tracepoints;          // SYSTEM:NAME
  std::vector<std::string> helpful_tracepoints;  // those that a kernel may lack
  std::string tracer;
  bool tracer_has_events = false;  // else its text is read when the capture stops
  bool tracer_follows_functions = false;
  bool sees_every_task = false;  // zond's too; the analysis heeds the scope by itself

  // For `why`: a graph with return values.
  bool follows_errors = false;
  std::vector<std::string> suspects;  // functions to have return probes, if the graph needs those

  // With those that stop a ring.
  std::vector<Probe> all_probes() const {
    std::vector<Probe> all = probes;
    if (ring) all.insert(all.end(), ring->until.begin(), ring->until.end());
    return all;
  }
};

// Who is running this capture on the target.
struct Session {
  std::string name;
  std::vector<Tid> own_tasks;  // the agent, and zond itself when it runs there
  Tid command = 0;
  Tid spawned_command = 0;  // the same as the agent knows it, which differs in a pid namespace
  std::string command_name;
};

// What an attempt at set-up has shown that no look at the kernel could. The next plan takes another way.
struct Setbacks {
  std::string graph_refused;        // why function_graph could not be switched on
  bool filter_needs_names = false;  // the function filter takes no line numbers, as before Linux 5.1
  std::string triggers_refused;
  bool tracer_needs_top_level = false;
};

}  // namespace zond
