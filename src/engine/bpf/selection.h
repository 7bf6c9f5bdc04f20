#pragma once

#include "engine/bpf/hooks.h"

namespace zond::bpf {

// The sites of a capture, as programs are to serve them.
struct Selection {
  std::deque<ProbedSite> sites;
  std::vector<std::string> notes;
};

// Throws EngineCannot, and UsageError for a condition that does not suit its fields.
Selection select_sites(const Sites& sites, const Question& question, const Session& session, const KernelFacts& kernel,
                       const Setbacks& setbacks, ProbedSite::Output output);

// Lays out the keys and the value of a site's histogram. Returns whether they need its exit. Throws EngineCannot.
bool add_columns(const HistogramSpec& spec, ProbedSite& site);

}  // namespace zond::bpf
