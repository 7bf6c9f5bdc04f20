#pragma once

#include <deque>

#include "resolve/resolve.h"
#include "symbols/code/function_exits.h"

namespace zond {

// What the machine code says that some functions of programs may call.
class CallGraph {
 public:
  static constexpr size_t kMostFunctions = 1000;
  static constexpr size_t kMostCalls = 12'000;

  struct Function;

  // An instruction that calls or jumps. With neither of the other two, it goes where no probe follows.
  struct Edge {
    Instruction instruction;
    Function* callee = nullptr;
    std::string leaf;  // the name of one that is seen only from here, as a library's is

    bool is_call() const { return instruction.flow == Instruction::Flow::call; }
  };

  struct Function : ProgramFunction {
    enum class Role : uint8_t { root, included, callee, excluded };

    Role role = Role::callee;
    std::string name;
    uint32_t depth = 0;
    size_t probe = 0;  // that of the root from which it was first reached
    Exits code;
    std::vector<Edge> edges;
    std::vector<Function*> loaded;  // whose addresses it takes, to call them through a register
    bool is_probed = true;
    bool ends_elsewhere = false;  // it may jump to code whose return has no probe
  };

  CallGraph(const GraphReach& reach, bool may_probe_calls, Findings& findings)
      : reach_(reach), may_probe_calls_(may_probe_calls), findings_(findings) {}

  // False for a call instruction, if those are to have no probes.
  bool may_probe(const Binary& binary, uint64_t address) const;

  void add_root(const ProgramFunction& root, size_t probe);
  // Throws Error if it cannot be probed.
  void include(const ProgramFunction& function, std::string_view name, size_t probe);

  // Adds the callees, the nearest first, and notes if a limit was reached.
  void explore();

  const std::deque<Function>& functions() const { return functions_; }

 private:
  using Key = std::pair<const Binary*, uint64_t>;

  Function& add(const ProgramFunction& function, Function::Role role, uint32_t depth, size_t probe, Exits code);
  Exits code_of(const ProgramFunction& function) const;
  bool is_excluded(std::string_view name) const;
  void follow(Function& caller, const Instruction& instruction);
  void lead_to(const Function& caller, const ElfSymbol& body, Edge& edge);
  bool may_reach_probe(const Function& excluded) const;
  void settle_ends();

  const GraphReach& reach_;
  bool may_probe_calls_;
  Findings& findings_;
  std::deque<Function> functions_;
  std::map<Key, Function*> by_address_;
  std::set<std::string, std::less<>> whole_names_;  // of roots and included functions, which need no leaf
  std::set<Key> left_out_;
  uint32_t depth_of_left_out_ = 0;
  size_t calls_ = 0;
};

// Fills in Sites::callees, and adds a site for each callee that shows values.
void add_callee_probes(const Question& question, const Kernel& kernel, const CallGraph& graph, Sites& sites);

}  // namespace zond
