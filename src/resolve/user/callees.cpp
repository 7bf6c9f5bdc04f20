// What a program's graph has below its roots.
#include "probe/function_pattern.h"
#include "resolve/kernel/kernel.h"
#include "resolve/user/call_graph.h"
#include "resolve/user/user.h"
#include "symbols/elf/function_search.h"
#include "symbols/shadow_stacks.h"

namespace zond {
namespace {

using Matches = std::vector<std::pair<ProgramFunction, std::string>>;

void add_matches(const FoundBinary& file, std::string_view pattern, Matches& matches) {
  for (const FoundFunction& function : find_functions(*file.binary, pattern)) {
    for (const ElfSymbol& body : function.bodies) matches.push_back({{file, body}, function.name});
  }
}

// Without a binary before it, it is in the roots' binaries or, failing that, in the libraries that those load.
Matches matches_of(const std::string& pattern, const std::vector<FoundBinary>& homes, BinaryFinder& finder) {
  const std::string_view name = without_binary(pattern);
  const bool names_binary = name.size() < pattern.size();
  const std::vector<FoundBinary> files = names_binary ? finder.require(pattern.substr(0, pattern.find(':'))) : homes;
  Matches matches;
  for (const FoundBinary& file : files) add_matches(file, name, matches);
  for (size_t i = 0; !names_binary && matches.empty() && i < homes.size(); ++i) {
    finder.for_each_loaded(homes[i], [&](const FoundBinary& library) {
      add_matches(library, name, matches);
      return !matches.empty();
    });
  }
  if (matches.empty()) throw no_such_function(*files.front().binary, name);
  return matches;
}

// They are the roots of the kernel's graph tracer, and callees in the program's tree.
void add_kernel_entries(const Question& question, const Kernel& kernel, Sites& sites) {
  Question unfiltered = question;
  unfiltered.filter.clear();
  const std::string system_calls = std::string(kernel.sources->architecture().syscall_prefix) + "*";
  for (const std::string& where : {system_calls, std::string("handle_mm_fault")}) {
    Findings unsaid;
    const Probe probe = Probe::parse(where);
    ResolvedProbe& resolved = sites.probes.emplace_back(ResolvedProbe{probe});
    resolve_kernel_functions({unfiltered, kernel, probe, unsaid, resolved});
    resolved.functions->is_below_programs = true;
  }
}

}  // namespace

void resolve_callees(const Question& question, const Kernel& kernel, Sites& sites) {
  const GraphReach& reach = *question.needs().reach;
  std::vector<FoundBinary> homes;
  for (const ResolvedProbe& resolved : sites.probes) {
    for (const ProgramFunction& root : resolved.graph_roots) {
      if (!includes(homes, root.file)) homes.push_back(root.file);
    }
  }
  if (homes.empty()) {
    // The kernel's graph is cut as it is shown.
    const bool is_shown = question.as<GraphQuestion>() != nullptr;
    if (is_shown ? reach.included.empty() && !reach.enters_kernel : reach == GraphReach()) return;
    throw UsageError(std::string(is_shown ? "--include and --kernel" : "--depth, --exclude, --include and --kernel") +
                         " are for the graph of a program: the kernel records all of its own calls",
                     "a program's begins at a function such as ./app:main");
  }
  const bool may_probe_calls = !may_have_shadow_stacks(kernel.sources->files(), question.command);
  if (!may_probe_calls)
    sites.findings.note("calls into libraries are left out: their probes would kill a process with a shadow stack");
  CallGraph graph(reach, may_probe_calls, sites.findings);
  for (size_t probe = 0; probe < sites.probes.size(); ++probe) {
    for (const ProgramFunction& root : sites.probes[probe].graph_roots) graph.add_root(root, probe);
  }
  const size_t first_probe = graph.functions().front().probe;
  for (const std::string& pattern : reach.included) {
    about("--include", [&] {
      const Matches matches = matches_of(pattern, homes, kernel.sources->binaries());
      for_each_match({.where = pattern}, matches.size(), "function", sites.findings,
                     [&](size_t i) { graph.include(matches[i].first, matches[i].second, first_probe); });
    });
  }
  graph.explore();
  add_callee_probes(question, kernel, graph, sites);
  if (reach.enters_kernel) about("--kernel", [&] { add_kernel_entries(question, kernel, sites); });
}

}  // namespace zond
