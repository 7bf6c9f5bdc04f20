#include <fmt/core.h>
#include <fmt/format.h>

#include "probe/condition.h"
#include "resolve/user/returns.h"
#include "resolve/user/user.h"
#include "symbols/code/call_sites.h"
#include "symbols/elf/function_search.h"

namespace zond {
namespace {

// Each takes tens of milliseconds to attach and to remove.
constexpr size_t kMostUserSites = 2000;

// Whether a hit is made of a call's return, so that a call whose return cannot be seen is of no use.
bool demands_return(const Probe& probe) {
  const auto is_result = [](const Value& value) { return value.uses_return_value(); };
  return probe.at_return || mentions(probe.condition, kDurationField) || mentions(probe.condition, "ret") ||
         std::ranges::any_of(probe.values, is_result);
}

size_t unknown_values(const Site& site) {
  return std::ranges::count_if(site.at_entry, [](const FetchArgument& argument) {
    return argument.value && argument.value->style.kind == ValueStyle::Kind::unknown;
  });
}

// A variable is found by its distance from the probe, so that must be an instruction of the same file.
void check_variables_at_exit(const Site& site, const std::string& path) {
  const auto is_there = [&](const FetchPlace& exit) { return std::get<UserCode>(exit.place).path == path; };
  if (!site.exit_instructions.empty() && std::ranges::all_of(site.exit_instructions, is_there)) return;
  for (const FetchArgument& argument : site.at_exit) {
    if (argument.operand.base != Operand::Base::file) continue;
    throw Error("'" + argument.typed + "' cannot be read at this function's return, which is not in its own file",
                "read it at the entry, by a probe without %return");
  }
}

// Finds the sites of one probe in one binary.
class UserResolver {
 public:
  UserResolver(const Resolving& resolving, BinaryFinder& finder, const FoundBinary& found)
      : resolving_(resolving), finder_(finder), found_(found), binary_(*found.binary) {}

  void resolve_line(const FileAndLine& line) {
    if (needs_return() || probe_.offset)
      throw UsageError("bad probe: '" + probe_.where + "' is one line, so it has no return, duration or offset");
    for (const CodePlace& place : binary_.require_debug_info("a source line").places_of_line(line.file, line.line))
      resolve_place(probe_.where, place);
  }

  void resolve_address(uint64_t address) {
    const ElfSymbol* function = binary_.function_at(address);
    if (function != nullptr && function->address == address) return resolve_body(probe_.where, *function);
    if (function == nullptr && binary_.starts_function(address))
      return resolve_body(probe_.where, {.address = address, .is_function = true});
    if (needs_return()) throw Error("'" + probe_.where + "' is not the start of a function, so it has no return");
    resolve_place(probe_.where, place_at(address));
  }

  // All that a name finds is shown as one, and each match of a glob by itself.
  void resolve_functions(const std::string& owner, const std::vector<FoundFunction>& functions) {
    const auto add_entries = [&](const FoundFunction& function) {
      for (const ElfSymbol& body : function.bodies) entries_.insert(body.address);
    };
    std::for_each(functions.begin(), functions.end(), add_entries);
    for_each_match(probe_, functions.size(), "function", findings_, [&](size_t index) {
      const FoundFunction& function = functions[index];
      if (function.is_by_glob) entries_.clear();
      add_entries(function);
      resolve_function(function.is_by_glob ? owner + ":" + function.signature : probe_.where, function);
    });
  }

  void resolve_body(const std::string& name, const ElfSymbol& body) {
    probe_address_at(binary_, body.address);  // Thumb code is refused before anything else is said about it.
    entries_.insert(body.address);
    const std::optional<UserReturn> how = return_of(name, body);
    const Architecture& architecture = binary_.architecture();
    const Operand result_operand = how ? how->result_operand() : Operand::result();

    // The result's type is worth reading debug information for. Counting and raw values are not.
    const bool wants_types = wants_names() || question_.needs().returns ||
                             (demands_return(probe_) && !mentions(probe_.condition, kDurationField));
    const DebugInfo* debug = wants_types ? binary_.debug_info() : nullptr;
    uint64_t address = entry_address_of(binary_, body);
    CodePlace place = (debug != nullptr ? debug->function_at(address) : std::nullopt).value_or(CodePlace{address});
    const Site empty{.name = name, .is_function_start = how.has_value()};
    Site site = empty;
    std::vector<std::string> notes = add_values(site, place, true, result_operand);
    Location frame = Location::computed(Operand::stack_pointer(), architecture.return_address_size());

    // Code that is not optimised has in its frame, after the prologue, what a probe cannot get from registers.
    const auto is_raw = [](const Value& value) { return value.is_fetch() && !value.uses_return_value(); };
    const bool may_move = unknown_values(site) > 0 && !question_.stacks.user && (!how || how->allows_later_entry()) &&
                          std::ranges::none_of(probe_.values, is_raw);
    if (const auto later = may_move ? address_after_prologue(binary_, body) : std::nullopt;
        later && binary_.frame_address_at(*later).is_known()) {
      place.address = address = *later;
      site = empty;
      notes = add_values(site, place, false, result_operand);
      frame = binary_.frame_address_at(address);
    }
    if (how) how->add_to(site, frame, findings_);
    if (is_graph()) {
      site.name = graph_name_of({found_, body});
      site.graph = graph_part_of({found_, body}, address, GraphPart::Is::root);
    }
    finish(site, address, notes);
    if (is_graph()) resolving_.resolved.graph_roots.push_back({found_, body});
  }

 private:
  void resolve_function(const std::string& name, const FoundFunction& function) {
    if (const uint64_t offset = probe_.offset.value_or(0); offset != 0) return resolve_offset(name, function, offset);
    if (function.is_ifunc) {
      if (function.bodies.empty()) {
        throw Error(name + " is an IFUNC, and the implementations that it chooses among cannot be found",
                    "probe one of them by its own name");
      }
      if (!function.is_by_glob)
        findings_.note(fmt::format("{} is an IFUNC: probing {}, of which a process uses one", name,
                                   count_of(function.bodies.size(), "implementation")));
    }
    for (const ElfSymbol& body : function.bodies) resolve_body(name, body);
    if (function.inlined.empty()) return;
    const std::string inlined =
        fmt::format("{} is inlined in {}, where it has no return", name, count_of(function.inlined.size(), "place"));
    if (needs_return()) {
      if (function.bodies.empty())
        throw Error(inlined,
                    is_graph() ? "graph one of its callers" : "probe it without $retval, %return and duration");
      return findings_.note(inlined + ": those calls are left out");
    }
    if (wants_return()) findings_.note(inlined + ": those calls have no duration");
    for (const CodePlace& place : function.inlined) resolve_place(name, place);
  }

  bool is_graph() const { return question_.needs().callees(); }
  bool needs_return() const { return is_graph() || demands_return(probe_); }

  bool wants_return() const {
    const HistogramSpec* histogram = question_.needs().histogram;
    return question_.needs().returns || question_.needs().durations() || needs_return() ||
           (histogram && (histogram->uses(kDurationField) || histogram->uses("ret")));
  }

  bool wants_names() const { return names_source_values(probe_) || !probe_.wanted.empty(); }

  CodePlace place_at(uint64_t address) const {
    const DebugInfo* debug = wants_names() ? binary_.debug_info() : nullptr;
    return (debug != nullptr ? debug->function_at(address) : std::nullopt).value_or(CodePlace{address});
  }

  void resolve_offset(const std::string& name, const FoundFunction& function, uint64_t offset) {
    if (function.bodies.size() != 1 || offset >= function.bodies[0].size) {
      throw Error(fmt::format("cannot probe '{}': {}", probe_.typed,
                              function.bodies.size() == 1
                                  ? fmt::format("it is only {:#x} bytes long", function.bodies[0].size)
                                  : "an offset needs a function that has one body"));
    }
    resolve_place(fmt::format("{}+{:#x}", name, offset), place_at(function.bodies[0].address + offset));
  }

  // Fills in the values. `place.function` is null where there is no debug information.
  std::vector<std::string> add_values(Site& site, const CodePlace& place, bool is_entry,
                                      const Operand& result_operand) const {
    const AddOperand as_fetched = user_operands(probe_, binary_, place.address, result_operand);
    if (place.function == nullptr) {
      if (std::ranges::any_of(probe_.values, is_from_source)) {
        binary_.require_debug_info("a value by name");
        throw Error(fmt::format("the debug information of {} does not describe {}", binary_.name(), site.name),
                    "it may be written in assembler; its arguments are " + binary_.architecture().register_form());
      }
      for (const Value& value : probe_.values) as_fetched(value, site);
      site.at_exit_with_result = site.at_exit;
      site.at_exit_with_result->push_back({"ret", result_operand, "s32"});
      return {};
    }
    SourceScope scope = binary_.scope_at(place, is_entry);
    if (site.is_function_start) {
      scope.result =
          result_at_return(binary_.debug_info()->prototype_of(place).result, result_operand, binary_.architecture());
    }
    return add_source_values(probe_, scope, as_fetched, site);
  }

  void finish(Site& site, uint64_t address, const std::vector<std::string>& notes) {
    site.place = place_in(found_, probe_address_at(binary_, address), findings_);
    if (++site_count_ > kMostUserSites) {
      throw TooManySites(fmt::format("'{}' matches more than {} places", probe_.where, kMostUserSites),
                         "narrow the pattern");
    }
    check_variables_at_exit(site, found_.probe_path);
    add_site(resolving_, site);
    for (const std::string& note : notes) findings_.note(note);
  }

  // A line, an offset or an inlined copy.
  void resolve_place(const std::string& name, CodePlace place) {
    const ElfSymbol* function = binary_.function_at(place.address);
    const bool is_entry = function != nullptr && function->address == place.address && place.instance == place.function;
    place.address = is_entry ? entry_address_of(binary_, *function) : line_address_at(binary_, place.address);
    Site site{.name = name, .is_function_start = false};
    const std::vector<std::string> notes = add_values(site, place, is_entry, {});
    finish(site, place.address, notes);
  }

  // Nothing if the return is not needed, or there is none.
  std::optional<UserReturn> return_of(const std::string& name, const ElfSymbol& body) {
    if (!wants_return() && !contains(question_.filter, kDurationField)) return std::nullopt;
    UserReturn how(question_, finder_, found_, body, entries_);
    if (how.why_none().empty()) return how;
    if (needs_return())
      throw Error(fmt::format("cannot see {} return: {}", name, how.why_none()), "probe its entry alone");
    findings_.note(fmt::format("{} is not timed: {}", name, how.why_none()));
    return std::nullopt;
  }

  const Resolving& resolving_;
  const Question& question_ = resolving_.question;
  const Probe& probe_ = resolving_.probe;
  Findings& findings_ = resolving_.findings;
  BinaryFinder& finder_;
  const FoundBinary& found_;
  const Binary& binary_;
  std::set<uint64_t> entries_;
  size_t site_count_ = 0;
};

// Where only hits are added up, it does not matter why a call has not returned.
bool tells_unfinished_calls_apart(const Question& question, const Probe& probe) {
  return (!question.needs().durations() && !question.needs().histogram) || mentions(probe.condition, kDurationField) ||
         contains(question.filter, kDurationField);
}

}  // namespace

void resolve_user_function(const Resolving& resolving, const ProgramFunction& function, const std::string& name) {
  UserResolver(resolving, resolving.kernel.sources->binaries(), function.file).resolve_body(name, function.body);
}

void resolve_user_code(const Resolving& resolving, const ProbeKind& kind) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  if (question.needs().callees() && (probe.at_return || probe.offset || parse_file_and_line(kind.name)))
    throw UsageError("graph takes whole functions, and '" + probe.typed + "' is a place in one");
  if (kind.name.empty()) throw UsageError("bad probe: expected a function or a line after '" + probe.where + "'");
  BinaryFinder& finder = kernel.sources->binaries();
  const std::vector<FoundBinary>& binaries = finder.require(kind.owner);
  for (const FoundBinary& found : binaries) {
    const auto address = kind.name.starts_with("0x") ? parse_number(kind.name.substr(2), 16) : std::nullopt;
    if (const auto line = parse_file_and_line(kind.name)) {
      UserResolver(resolving, finder, found).resolve_line(*line);
    } else if (address) {
      UserResolver(resolving, finder, found).resolve_address(*address + probe.offset.value_or(0));
    } else {
      const auto [home, functions] = find_functions_or_where_they_moved(finder, found, kind.name);
      if (functions.empty()) throw no_such_function(*found.binary, kind.name);
      if (home != found) {
        findings.note(fmt::format("{} is not in {}, but in {}, which that loads: probing it there", kind.name,
                                  base_name(found.binary->name()), base_name(home.binary->name())));
      }
      UserResolver(resolving, finder, home).resolve_functions(kind.owner, functions);
    }
  }
  const auto is_pair = [](const Site& site) { return site.needs_entry && site.needs_exit; };
  if (tells_unfinished_calls_apart(question, probe) && std::ranges::any_of(resolved.sites, is_pair)) {
    for (const FoundBinary& found : binaries) resolve_unwinding(resolving, finder, found);
  }
}

}  // namespace zond
