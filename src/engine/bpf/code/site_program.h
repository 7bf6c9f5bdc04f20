#pragma once

#include "engine/bpf/code/program.h"
#include "engine/bpf/site.h"

namespace zond::bpf {

// How a program that serves several sites knows at which it is. A link gives the site's number plus 1 as its cookie.
struct SiteNumbers {
  std::optional<uint32_t> only;
  std::map<uint64_t, uint32_t> by_system_call;
};

// For the site's first hook. That of a session serves the exit too.
void write_first(Program& program, const ProbedSite& site, const SiteNumbers& numbers);
void write_exit(Program& program, const ProbedSite& site, const Hook& hook, const SiteNumbers& numbers);

// kHash gets the key of the running task's system call, for a site's number or another that no site has.
void hash_system_call(Program& program, const Hook& hook, uint32_t owner);

// The two programs that serve all those sites, by their ProbedSite::reads.
void write_system_call_entries(Program& program, const std::vector<const ProbedSite*>& sites);
void write_system_call_exits(Program& program, const std::vector<const ProbedSite*>& sites);

}  // namespace zond::bpf
