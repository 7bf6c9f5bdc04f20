#pragma once

#include "model/totals.h"

namespace zond {

struct Kernel;
struct Planning;
struct Question;
struct Setbacks;
struct Sites;

// The hist triggers of one event, whose tables hold the answer for one probe.
struct KernelHistogram {
  // Where a key of the question is among the trigger's own.
  struct Key {
    Total::Key::Form form = Total::Key::Form::text;
    std::optional<size_t> index;  // among the table's texts or its numbers; without one, it is the probe's name
    std::string event;            // "SYSTEM/NAME" of the event that has it as a field
  };

  std::string name;  // of the probe, to show
  std::string typed;
  std::string path;                      // the `hist` file
  std::vector<std::string> other_paths;  // of the tables that pair entries with exits, which can fill up too
  std::vector<bool> is_text;             // for each of the table's keys; with --of, the bucket is the last
  std::vector<Key> keys;
  std::string value_event;  // empty for a duration
};

// Where hits are added up. With no histograms, events are copied to the host.
struct Aggregation {
  std::vector<KernelHistogram> histograms;
  std::string why_on_host;
  bool leaves_times_to_events = false;  // of `count`, whose hits then survive a flood

  bool replaces_events() const { return !histograms.empty() && !leaves_times_to_events; }
};

// Whether a `count` is better made with probe pairs than with function_graph, which has no triggers to count its hits.
bool prefers_countable_probes(const Sites& sites, const Question& question, const Kernel& kernel,
                              const Setbacks& setbacks);

// Decides whether the kernel can give just what the host would, and if so adds what the probes must fetch for it.
// Call it before the probes are defined. Throws Error if the question insists on the kernel, and that cannot.
void choose_aggregation(const Planning& planning);

// In place of enabling the events, or after that.
void add_aggregation_steps(const Planning& planning, const std::string& directory);

// Whether a `hist` needs each hit's kernel stack.
bool keys_need_stacks(const Planning& planning);

}  // namespace zond
