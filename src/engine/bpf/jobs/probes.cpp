// count, hist, trace and record.
#include "engine/bpf/code/tables.h"
#include "engine/bpf/jobs/job.h"
#include "engine/bpf/read/totals.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

using Output = ProbedSite::Output;

// Each of these programs runs in every system call of the machine.
constexpr size_t kMostSystemCallPrograms = 16;
// Without multi links, each takes tens of milliseconds to remove.
constexpr size_t kMostSingleUprobes = 32;

constexpr size_t kMostFixedCells = 32768;

void size_tables(const std::deque<ProbedSite>& sites, Output output, Environment& environment) {
  TableSizes& sizes = environment.sizes;
  uint32_t slot_size = 0;
  for (const ProbedSite& site : sites) {
    if (site.exit || site.reads)
      slot_size = std::max<uint32_t>(slot_size, sizeof(Beginning) + (site.reads ? kCallWordsSize : site.first.size()));
    sizes.key_size = std::max(sizes.key_size, site.key_size);
  }
  size_calls(sizes, slot_size);
  if (output == Output::events) return;
  const size_t cpus = environment.kernel.kernel.online_cpus.size();
  const auto* count = environment.question.as<CountQuestion>();
  sizes.sums = sites.empty() ? 0 : sites.front().sums.size();
  sizes.key_offset = sizeof(Cell) + (count != nullptr ? sizeof(Spread) : sizes.sums * kWord);
  if (const size_t pairs = sites.size() * environment.kernel.cpu_limit(); count != nullptr && pairs <= kMostFixedCells)
    sizes.fixed_cells = pairs;
  // The cells are taken every second, and in that time few functions have durations in many buckets.
  size_cells(sizes,
             count != nullptr ? (2048 + 16 * sites.size()) * (count->per_cpu ? cpus : 1)
                              : environment.question.needs().histogram->most_cells,
             cpus);
}

void check_cost(const std::vector<Step>& steps) {
  const auto count_links = [&](const auto& is_so) {
    return static_cast<size_t>(
        std::ranges::count_if(steps, [&](const Step& step) { return step.link && is_so(*step.link); }));
  };
  if (count_links([](const wire::BpfLink& link) { return link.target == "sys_enter"; }) > kMostSystemCallPrograms)
    throw EngineCannot("system calls with so many kinds of arguments would slow all others down");
  if (count_links([](const wire::BpfLink& link) { return link.kind == wire::BpfLink::Kind::uprobe; }) >
      kMostSingleUprobes)
    throw EngineCannot("this kernel has no uprobe.multi, and so many uprobes would be slow to remove");
}

}  // namespace

void plan_probes(const Planning& planning, Output output, Job& job) {
  Environment& environment = planning.environment;
  Selection selection = select_sites(planning.sites, environment.question, environment.session, environment.kernel,
                                     planning.setbacks, output);
  job.sites = std::move(selection.sites);
  job.notes = std::move(selection.notes);
  size_tables(job.sites, output, environment);
  const std::deque<ProbedSite> stand_ins = add_stand_ins(job.sites, environment.kernel);
  add_site_programs(job.sites, planning.trapping_processes, planning.loader, environment.kernel);
  job.stand_ins =
      planning.loader.steps_for_later([&] { add_site_programs(stand_ins, {}, planning.loader, environment.kernel); });
  if (environment.question.engine != EngineChoice::bpf) check_cost(planning.loader.steps());

  std::set<uint32_t> formats;  // The places of a helper share one.
  for (ProbedSite& site : job.sites) {
    site.first_probe = job.probes.size();
    if (formats.insert(site.first.format.id).second) job.probes.push_back(site.first.event);
    if (site.exit) job.probes.push_back(site.exit->event);
  }
  job.tasks.clears_marks = job.tasks.marks_exits = planning.loader.uses(Map::calls);
  if (output == Output::events) return;
  job.decode_cell = [&job](const TakenCell& cell, const TraceInfo& info) { return total_of(cell, job.sites, info); };
}

}  // namespace zond::bpf
