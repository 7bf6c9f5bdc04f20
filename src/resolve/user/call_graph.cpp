#include "resolve/user/call_graph.h"

#include <fmt/core.h>

#include "probe/function_pattern.h"
#include "resolve/user/user.h"
#include "symbols/code/call_sites.h"
#include "symbols/code/call_targets.h"
#include "symbols/elf/function_search.h"

namespace zond {
namespace {

using Function = CallGraph::Function;
using Role = Function::Role;

// It is linked into every Go program, and is that program's library.
bool is_in_go_runtime(const ProgramFunction& function) {
  const std::string_view name = function.body.name;
  return function.file.binary->is_go() && (name.starts_with("runtime.") || contains(name, "runtime/") ||
                                           !contains(name, ".") || name.ends_with(".abi0"));
}

// These are part of how Go's compiler makes a function, and some do not keep the goroutine in its register.
bool is_go_plumbing(const ProgramFunction& function) {
  const std::string_view name = function.body.name;
  return function.file.binary->is_go() && (name.ends_with(".abi0") || name.starts_with("runtime.morestack") ||
                                           name.starts_with("runtime.duff") || contains(name, "gcWriteBarrier"));
}

}  // namespace

bool CallGraph::may_probe(const Binary& binary, uint64_t address) const {
  return may_probe_calls_ ||
         binary.instructions_in({address, address + kLongestInstruction}).at(0).flow != Instruction::Flow::call;
}

// Why its entry or its returns cannot have probes is in Exits::why_unknown.
Exits CallGraph::code_of(const ProgramFunction& function) const {
  const Binary& binary = *function.file.binary;
  try {
    if (may_probe(binary, probe_address_at(binary, entry_address_of(binary, function.body))))
      return find_own_exits(function.file, function.body);
    return {.why_unknown = "it begins with a call"};
  } catch (const Error& error) {
    return {.why_unknown = error.what()};
  }
}

Function& CallGraph::add(const ProgramFunction& function, Role role, uint32_t depth, size_t probe, Exits code) {
  Function& added = functions_.emplace_back(Function{function, role, graph_name_of(function), depth, probe});
  added.code = std::move(code);
  added.is_probed = role != Role::excluded;
  calls_ += added.is_probed ? added.code.departures.size() + added.code.sites.size() : 0;
  return *(by_address_[{function.file.binary.get(), function.body.address}] = &added);
}

void CallGraph::add_root(const ProgramFunction& root, size_t probe) {
  if (by_address_.contains({root.file.binary.get(), root.body.address})) return;
  whole_names_.insert(add(root, Role::root, 0, probe, code_of(root)).name);
}

void CallGraph::include(const ProgramFunction& function, std::string_view name, size_t probe) {
  if (by_address_.contains({function.file.binary.get(), function.body.address})) return;
  if (functions_.size() >= kMostFunctions) {
    throw TooManySites(fmt::format("a graph has room for {} functions, and --include names more", kMostFunctions),
                       "narrow the pattern");
  }
  Exits code = code_of(function);
  if (!code.why_unknown.empty()) throw Error(fmt::format("cannot follow {}: {}", name, code.why_unknown));
  add(function, is_excluded(name) ? Role::excluded : Role::included, 1, probe, std::move(code)).name = name;
  whole_names_.emplace(name);
}

bool CallGraph::is_excluded(std::string_view name) const {
  return std::ranges::any_of(reach_.excluded, [&](auto& pattern) { return names_program_function(pattern, name); });
}

void CallGraph::lead_to(const Function& caller, const ElfSymbol& body, Edge& edge) {
  const ProgramFunction callee{caller.file, body};
  const Key key(caller.file.binary.get(), body.address);
  if (const auto known = by_address_.find(key); known != by_address_.end()) return void(edge.callee = known->second);
  if (is_go_plumbing(callee) || caller.depth + 1 >= reach_.depth) return;
  if (is_in_go_runtime(callee) && !is_in_go_runtime(caller)) return void(edge.leaf = graph_name_of(callee));
  if (functions_.size() >= kMostFunctions || calls_ >= kMostCalls) {
    if (left_out_.empty()) depth_of_left_out_ = caller.depth + 1;
    return void(left_out_.insert(key));
  }
  Exits code = code_of(callee);
  if (!code.why_unknown.empty()) return void(edge.leaf = graph_name_of(callee));
  const Role role = is_excluded(graph_name_of(callee)) ? Role::excluded : Role::callee;
  edge.callee = &add(callee, role, caller.depth + 1, caller.probe, std::move(code));
}

void CallGraph::follow(Function& caller, const Instruction& instruction) {
  const CallTarget target = target_of(*caller.file.binary, instruction);
  Edge edge{instruction};
  if (target.function) lead_to(caller, *target.function, edge);
  if (instruction.flow == Instruction::Flow::onward) {
    if (edge.callee != nullptr) caller.loaded.push_back(edge.callee);
    return;
  }
  if (!target.import.empty()) edge.leaf = plain_name(target.import);
  // A probe on a branch would fire also where that is not taken.
  if (caller.depth + 1 >= reach_.depth || instruction.is_conditional || !instruction.can_be_probed ||
      !may_probe(*caller.file.binary, instruction.address) || whole_names_.contains(edge.leaf) ||
      (is_excluded(edge.leaf) && !reach_.enters_kernel))
    edge.leaf.clear();
  caller.edges.push_back(std::move(edge));
}

// If so it keeps its probes, or what it calls would seem to be called by its caller.
bool CallGraph::may_reach_probe(const Function& excluded) const {
  constexpr size_t kMostLookedAt = 200;
  if (reach_.enters_kernel && !excluded.edges.empty()) return true;
  const Binary& binary = *excluded.file.binary;
  std::vector<ElfSymbol> reached = {excluded.body};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Instruction& instruction : find_own_exits(excluded.file, reached[next]).departures) {
      const CallTarget target = target_of(binary, instruction);
      const bool is_open = !target && instruction.flow != Instruction::Flow::onward && !reach_.included.empty();
      if (is_open || whole_names_.contains(target.import) || reached.size() > kMostLookedAt) return true;
      if (!target.function || std::ranges::count(reached, target.function->address, &ElfSymbol::address) > 0) continue;
      const auto known = by_address_.find({&binary, target.function->address});
      if (known != by_address_.end() && known->second->is_probed) return true;
      const ProgramFunction callee{excluded.file, *target.function};
      if (!is_in_go_runtime(callee)) reached.push_back(callee.body);
    }
  }
  return false;
}

void CallGraph::settle_ends() {
  const auto leads_elsewhere = [](const Edge& edge) {
    return !edge.is_call() && (edge.callee == nullptr || !edge.callee->is_probed || edge.callee->ends_elsewhere);
  };
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (Function& function : functions_) {
      if (!function.ends_elsewhere && std::ranges::any_of(function.edges, leads_elsewhere))
        has_changed = function.ends_elsewhere = true;
    }
  }
}

void CallGraph::explore() {
  // It grows meanwhile.
  for (size_t next = 0; next < functions_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    Function& function = functions_[next];
    for (const Instruction& instruction : function.code.departures) {
      if (function.role != Role::excluded) {
        follow(function, instruction);
      } else if (instruction.flow != Instruction::Flow::onward) {
        function.edges.push_back({instruction});
      }
    }
  }
  for (Function& function : functions_) {
    if (function.role == Role::excluded) function.is_probed = may_reach_probe(function);
  }
  settle_ends();
  if (left_out_.empty()) return;
  findings_.notes.push_back(fmt::format(
      "the graph has reached its limit of {}, and leaves out {} from --depth {} on, with their callees. Their time "
      "counts as their callers' own; --exclude makes room",
      functions_.size() >= kMostFunctions ? count_of(kMostFunctions, "function")
                                          : fmt::format("{} calls and returns in the code", kMostCalls),
      count_of(left_out_.size(), "function"), depth_of_left_out_ + 1));
}

}  // namespace zond
