#pragma once

#include "engine/bpf/site.h"

namespace zond::bpf {

// What the kernel has refused, so that the next plan does without it.
struct Setbacks {
  std::string of_trampolines;
  std::string of_everything;
};

// Chooses the cheapest way to attach to each of a capture's sites.
class HookChooser {
 public:
  HookChooser(const KernelFacts& kernel, const Question& question, const Setbacks& setbacks, size_t kernel_functions);

  // Fills in the hooks of `probed`, with the site's arguments. Throws EngineCannot.
  void choose(const Site& site, bool needs_fields, ProbedSite& probed) const;

 private:
  Hook kernel_hook(const Site& site, const KernelCode& code) const;
  std::optional<Hook> trampoline(const Site& site, const KernelCode& code, std::string& why_not) const;
  bool suits_session(const Site& site) const;
  Hook tracepoint_hook(const Tracepoint& tracepoint, bool needs_fields) const;
  Hook system_call_hook(const Site& site, const SystemCall& call) const;
  void choose_in_program(const Site& site, ProbedSite& probed) const;

  const KernelFacts& kernel_;
  const Question& question_;
  const Setbacks& setbacks_;
  bool is_forced_;
  bool has_few_functions_;
};

// The same sites on hooks that run without preemption, for those that have none such. See Switch.
// System calls whose hits are sent are moved to such hooks themselves.
std::deque<ProbedSite> add_stand_ins(std::deque<ProbedSite>& sites, const KernelFacts& kernel);

// Whether the kernel may call it on behalf of a program. Its hits would be zond's own doing.
bool may_serve_programs(std::string_view function);

}  // namespace zond::bpf
