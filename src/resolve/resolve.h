#pragma once

#include <set>

#include "model/question.h"
#include "resolve/kernel/function_lookup.h"
#include "resolve/probe_kind.h"
#include "symbols/elf/binary_finder.h"

namespace zond {

// Kernel functions of which only the calls are wanted. There may be tens of thousands, which an engine can often follow
// all at once. If not, sites_of() gives a site for each.
struct FunctionSet {
  FunctionMatches matches;
  std::vector<std::string> awaited_modules;  // that may bring more
  std::string condition;
  bool is_below_programs = false;  // so its calls are only those in a program's tree
};

struct ProgramFunction {
  FoundBinary file;
  ElfSymbol body;
};

// What one probe means on one target.
struct ResolvedProbe {
  Probe probe;
  ProbeKind::Is kind = ProbeKind::Is::kernel_function;
  std::optional<FunctionSet> functions;
  std::vector<Site> sites;
  std::vector<FetchPlace> unwinding;       // where an exception or longjmp shows that it leaves calls of those sites
  std::vector<FetchPlace> exec_arguments;  // for a kExecArgumentsEvent
  std::vector<ProgramFunction> graph_roots;
};

// What resolving learns on the way.
struct Findings {
  std::vector<std::string> notes;
  std::vector<std::shared_ptr<const Binary>> binaries;  // that have probes
  std::set<std::string> probed_files;                   // their paths on the target
  std::string program_symbols;  // as lines of kallsyms: the functions of a program whose variable is watched
  size_t exit_places = 0;
  bool filter_applies = false;  // to at least one probe

  // Adds a note unless it is there, or a glob has already brought many.
  void note(const std::string& text);
};

// The functions below the roots of a program's graph that have no sites of their own.
struct Callees {
  std::vector<ProbeEvent> entries;                        // without their system
  std::map<std::string, std::vector<FetchPlace>> places;  // by the event that they share
};

struct Sites {
  std::vector<ResolvedProbe> probes;
  Callees callees;
  std::vector<ResolvedProbe> triggers;       // of a ring
  std::vector<std::string> awaited_modules;  // not loaded yet
  Findings findings;

  bool has_function_sets() const {
    return std::ranges::any_of(probes, [](const ResolvedProbe& probe) { return probe.functions.has_value(); });
  }
};

// It only reads, through Kernel::sources, and the result points into `kernel`. Throws Error.
Sites resolve(const Question& question, const Kernel& kernel);

// What the resolvers of each kind share while they work on one probe.
struct Resolving {
  const Question& question;
  const Kernel& kernel;
  const Probe& probe;
  Findings& findings;
  ResolvedProbe& resolved;
};

// Fills in `resolved`, for a probe that is no span. Throws Error.
void resolve_by_kind(const Resolving& resolving);

// The probe's own condition, and the question's filter if the probe has its fields. Throws UsageError if the probe's
// own names a field that is not among `fields`.
std::string condition_for(const Resolving& resolving, const std::vector<std::string>& fields,
                          const std::vector<std::string>& other_fields = {});

// Settles its condition, and whether the question needs its entry, its exit or both.
void add_site(const Resolving& resolving, Site site);

// It ends the resolving, where another Error would only skip one of a glob's matches.
class TooManySites : public Error {
 public:
  using Error::Error;
};

// Those of a probe's matches for which `take` fails are skipped with a note, unless all are.
void for_each_match(const Probe& probe, size_t count, std::string_view noun, Findings& findings,
                    const std::function<void(size_t)>& take);

}  // namespace zond
