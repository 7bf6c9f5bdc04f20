#pragma once

#include "model/spans.h"
#include "model/tid.h"
#include "model/verbs.h"

namespace zond {

// Whose events are wanted. Empty lists narrow nothing.
struct Scope {
  std::vector<Tid> processes;
  std::vector<Tid> threads;
  std::vector<std::string> names;  // globs
  std::vector<uint32_t> cpus;
  std::string cgroup;
  bool command_only = false;

  bool has_ids() const { return !processes.empty() || !threads.empty(); }
  std::vector<Tid> ids() const {
    std::vector<Tid> all = processes;
    all.insert(all.end(), threads.begin(), threads.end());
    return all;
  }
  bool narrows_by_id() const { return command_only || has_ids(); }
  bool narrows_tasks() const { return narrows_by_id() || !names.empty() || !cgroup.empty(); }
};

enum class EngineChoice : uint8_t { automatic, bpf, tracefs };

// What the user wants to know, whatever the kernel or the recording.
struct Question {
  // 0 is no limit.
  struct Limits {
    uint64_t duration_ns = 0;
    uint64_t max_rate = 0;  // events a second
    std::optional<uint64_t> buffer_bytes;
  };
  struct Stacks {
    bool kernel = false;
    bool user = false;
    std::optional<uint32_t> user_bytes;  // that are copied for each
  };
  struct Messages {
    bool marks = false;
    bool printk = false;
    bool lends_marker_files = false;  // to the command, at the usual paths
  };
  struct Consent {
    bool take_over = false;
    bool unsafe_returns = false;  // the kernel's return probes may go into programs
  };

  VerbQuestion verb;
  std::vector<Probe> probes;
  std::string filter;
  Scope scope;
  Limits limits;
  Stacks stacks;
  Messages messages;
  Consent consent;
  SpanOptions spans;
  bool decodes = false;
  bool has_only_named_values = false;  // A filter or a histogram then fetches no variable of a function.
  EngineChoice engine = EngineChoice::automatic;
  std::vector<std::string> command;
  std::vector<std::string> modules;  // that may be loaded during the capture
  std::vector<std::string> kernel_debug_files;
  bool starts_paused = false;
  bool is_saved = false;  // so it needs every event, with all that any reader may ask of it

  // Null for another verb.
  template <typename Verb>
  const Verb* as() const {
    return std::get_if<Verb>(&verb);
  }
  // It points into this question.
  Needs needs() const {
    return std::visit([](const auto& asked) { return asked.needs(); }, verb);
  }
  // Whether its probes choose the roots of a recorded graph, and not single calls in it.
  bool is_about_trees() const {
    return needs().callees() || as<ReportQuestion>() != nullptr || as<ExportQuestion>() != nullptr ||
           as<DiffQuestion>() != nullptr;
  }
  bool unwinds_programs() const { return stacks.user || needs().activity; }
  bool narrows_hits() const {
    const auto has_condition = [](const Probe& probe) { return !probe.condition.empty() || probe.until; };
    return scope.narrows_tasks() || !filter.empty() || std::ranges::any_of(probes, has_condition);
  }
  std::string program() const { return command.empty() ? "" : command.front(); }

  // `value` is as typed.
  bool has_value(std::string_view value) const {
    return std::ranges::any_of(
        probes, [&](const Probe& probe) { return std::ranges::count(probe.values, value, &Value::typed) > 0; });
  }
  bool has_spans() const {
    return std::ranges::any_of(probes, [](const Probe& probe) { return probe.until != nullptr; });
  }

  // With the ends of spans, and those that stop a ring.
  std::vector<Probe> all_probes() const {
    std::vector<Probe> all = probes;
    for (const Probe& probe : probes) {
      if (probe.until) all.push_back(probe.until->probe);
    }
    if (const Ring* ring = needs().ring) all.insert(all.end(), ring->until.begin(), ring->until.end());
    return all;
  }
};

// Who is running a capture on its target.
struct Session {
  std::string name;
  std::vector<Tid> own_tasks;  // the agent, and zond itself when it runs there
  Tid command = 0;
  Tid spawned_command = 0;    // the same as the agent knows it, which differs in a pid namespace
  std::string cgroup_folder;  // of Scope::cgroup
};

}  // namespace zond
