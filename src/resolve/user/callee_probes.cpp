// Where the functions of a CallGraph get their probes.
#include <fmt/core.h>

#include "base/glob.h"
#include "resolve/user/call_graph.h"
#include "resolve/user/returns.h"
#include "resolve/user/user.h"
#include "symbols/code/call_sites.h"

namespace zond {
namespace {

using Callee = CallGraph::Function;

// Each has two events of its own, which take tens of milliseconds to attach and to remove.
constexpr size_t kMostCalleesWithValues = 64;

// What follows such a call is another path's code, where a probe would cost time and tell nothing.
bool never_returns(std::string_view name) {
  static const GlobList kNames(
      "abort exit _exit __assert_fail __stack_chk_fail __cxa_throw __cxa_rethrow _Unwind_Resume longjmp _longjmp "
      "siglongjmp __longjmp_chk pthread_exit std::__throw_* runtime.gopanic runtime.panic*");
  return kNames.matches(name);
}

// What happens at one instruction. See kGraphPlaceEvent.
struct GraphPlace {
  FoundBinary file;
  bool is_in_go = false;
  uint32_t came_back = 0;
  uint32_t entered = 0;
  uint32_t called = 0;
  uint32_t call_size = 0;
  uint32_t leaves = 0;

  std::vector<FetchArgument> arguments() const {
    const Architecture& architecture = file.binary->architecture();
    std::vector<FetchArgument> all = key_arguments(architecture, is_in_go, Operand::stack_pointer());
    if (architecture.instruction_set != InstructionSet::arm)
      all.push_back(return_address(architecture, architecture.return_address_size(), Operand::stack_pointer()));
    all.insert(all.end(), {{kCameBackField, Operand::constant(came_back), "u8"},
                           {kCallSizeField, Operand::constant(call_size), "u8"},
                           {kEnteredField, Operand::constant(entered), "u16"},
                           {kCalledField, Operand::constant(called), "u16"},
                           {kLeavesField, Operand::constant(leaves), "u16"}});
    return all;
  }
};

class CalleeProbes {
 public:
  CalleeProbes(const Question& question, const Kernel& kernel, const CallGraph& graph, Sites& sites)
      : question_(question), kernel_(kernel), graph_(graph), sites_(sites) {
    question_.filter.clear();
    for (const Callee& function : graph.functions()) {
      for (const CallGraph::Edge& edge : function.edges) {
        if (!edge.is_call()) jumped_to_.insert(edge.callee);
      }
    }
  }

  void add(const Callee& function) {
    const bool has_events = function.role == Callee::Role::root || add_with_values(function);
    if (!has_events) {
      const Binary& binary = *function.file.binary;
      const uint64_t entry = probe_address_at(binary, entry_address_of(binary, function.body));
      at(function, function.file, entry).entered =
          add_entry(function, function.name, graph_part_of(function, entry, GraphPart::Is::callee),
                    function.ends_elsewhere, function.code.jumps_to_itself);
    }
    const bool has_unknown_callers = function.role == Callee::Role::root || function.role == Callee::Role::included;
    // A function that has jumped here ends here too.
    if (!has_events || jumped_to_.contains(&function)) add_returns(function, function.code);
    if (function.ends_elsewhere && has_unknown_callers) add_distant_returns(function);
    const bool calls_by_register = std::ranges::any_of(function.loaded, &Callee::ends_elsewhere);
    for (const CallGraph::Edge& edge : function.edges) {
      const bool ends_elsewhere = edge.callee != nullptr
                                      ? edge.callee->is_probed && edge.callee->ends_elsewhere
                                      : calls_by_register && edge.instruction.target + edge.instruction.slot == 0;
      if (!edge.leaf.empty()) {
        add_leaf(function, edge);
      } else if (edge.is_call() && ends_elsewhere) {
        add_coming_back(function, edge.instruction);
      }
    }
  }

  void finish() {
    for (const auto& [key, place] : places_) {
      sites_.callees.places[event_for(place.is_in_go)].push_back(
          {place_in(place.file, key.second, sites_.findings), place.arguments()});
    }
    if (without_values_ == 0) return;
    sites_.findings.notes.push_back(fmt::format("the {} nearest callees show their values, and the other {} do not",
                                                kMostCalleesWithValues, without_values_));
  }

 private:
  static const char* event_for(bool is_in_go) { return is_in_go ? kGoGraphPlaceEvent : kGraphPlaceEvent; }

  GraphPlace& at(const Callee& function, const FoundBinary& file, uint64_t address) {
    const GraphPlace empty{file, is_go_code(*function.file.binary, function.body)};
    return places_.try_emplace({file.probe_path, address}, empty).first->second;
  }

  // `place` is the function in which its probe is.
  uint32_t add_entry(const Callee& place, const std::string& name, GraphPart part, bool may_return_unseen,
                     bool jumps_to_itself = false) {
    const bool is_in_go = is_go_code(*place.file.binary, place.body);
    part.number = sites_.callees.entries.size() + 1;
    sites_.callees.entries.push_back(
        {.event = event_for(is_in_go),
         .name = name,
         .role = ProbeEvent::Role::entry,
         .is_silent = true,
         .pairing = is_in_go ? ProbeEvent::Pairing::by_goroutine : ProbeEvent::Pairing::by_frame,
         .key_offset = place.file.binary->architecture().return_address_size(),
         .jumps_to_itself = jumps_to_itself,
         .may_return_unseen = may_return_unseen,
         .display = ProbeEvent::Display::values,
         .graph = part});
    return part.number;
  }

  void add_returns(const Callee& function, const Exits& exits) {
    for (const ExitSite& exit : exits.sites) {
      if (exit.is_return) at(function, exit.file, exit.address).leaves = 1 + exit.popped;
    }
  }

  void add_distant_returns(const Callee& function) {
    add_returns(function, find_exits(kernel_.sources->binaries(), function.file, function.body, {function.body.address},
                                     question_.program()));
  }

  // False if no probe can go after the call.
  bool add_coming_back(const Callee& caller, const Instruction& call) {
    const Binary& binary = *caller.file.binary;
    const auto range = binary.code_range_at(call.address);
    if (!range || call.end() >= range->end) return false;
    try {
      const uint64_t address = probe_address_from(binary, call.end());
      if (address >= range->end || !graph_.may_probe(binary, address)) return false;
      at(caller, caller.file, address).came_back = 1 + address - call.end();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void add_leaf(const Callee& caller, const CallGraph::Edge& edge) {
    const bool may_return_unseen =
        !never_returns(edge.leaf) && !(edge.is_call() && add_coming_back(caller, edge.instruction));
    uint32_t& number = leaves_[{edge.leaf, is_go_code(*caller.file.binary, caller.body), may_return_unseen}];
    if (number == 0) number = add_entry(caller, edge.leaf, {GraphPart::Is::callee}, may_return_unseen);
    GraphPlace& place = at(caller, caller.file, edge.instruction.address);
    place.called = number;
    place.call_size = edge.is_call() ? edge.instruction.length : 0;
  }

  // `$args` and `$retval` mean something for any function, so a root hands them down.
  bool add_with_values(const Callee& function) {
    Probe probe{.where = function.name, .values = sites_.probes[function.probe].probe.values};
    std::erase_if(probe.values, [](const Value& one) { return !one.is_of_any_function(); });
    if (probe.values.empty() || function.role == Callee::Role::excluded) return false;
    const DebugInfo* debug = function.file.binary->debug_info();
    const auto place = debug != nullptr ? debug->function_at(function.body.address) : std::nullopt;
    if (!place) return false;
    const Prototype prototype = debug->prototype_of(*place);
    std::erase_if(probe.values, [&](const Value& value) {
      return value.uses_return_value() ? prototype.result.underlying().info().kind == TypeKind::none
                                       : prototype.parameters.empty();
    });
    if (probe.values.empty()) return false;
    if (with_values_ == kMostCalleesWithValues) {
      ++without_values_;
      return false;
    }

    ResolvedProbe callee{probe, ProbeKind::Is::user};
    Findings findings;  // A `?` says enough, where nobody has asked for that function.
    try {
      resolve_user_function({question_, kernel_, probe, findings, callee}, function, function.name);
    } catch (const Error&) {
      return false;
    }
    Site& site = callee.sites.front();
    // Seen from its caller, even a call that ends by a jump through a pointer has a duration.
    if (!site.exit_guard.empty()) return false;
    site.graph.is = GraphPart::Is::callee;
    site.name = function.name;
    sites_.findings.probed_files.merge(findings.probed_files);
    callee.graph_roots.clear();
    sites_.probes.push_back(std::move(callee));
    ++with_values_;
    return true;
  }

  Question question_;  // without its filter, which is for the roots
  const Kernel& kernel_;
  const CallGraph& graph_;
  Sites& sites_;
  std::map<std::pair<std::string, uint64_t>, GraphPlace> places_;
  std::map<std::tuple<std::string, bool, bool>, uint32_t> leaves_;
  std::set<const Callee*> jumped_to_;
  size_t with_values_ = 0;
  size_t without_values_ = 0;
};

}  // namespace

void add_callee_probes(const Question& question, const Kernel& kernel, const CallGraph& graph, Sites& sites) {
  CalleeProbes probes(question, kernel, graph, sites);
  for (const Callee& function : graph.functions()) {
    if (function.is_probed) probes.add(function);
  }
  probes.finish();
}

}  // namespace zond
