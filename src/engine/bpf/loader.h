#pragma once

#include "engine/bpf/code/program.h"
#include "engine/bpf/site.h"
#include "wire/step.h"

namespace zond::bpf {

// Collects the steps that load and attach a capture's programs, and then puts those for their maps before them.
class Loader {
 public:
  explicit Loader(Environment& environment) : environment_(environment) {}

  // `write` gives the program its code, and `what` says for people what it does.
  void load(const Hook& hook, const std::string& what, const std::function<void(Program&)>& write);
  // `where` begins with "to".
  void attach(wire::BpfLink link, const std::string& where);
  // "SYSTEM/NAME" is perf's tracepoint, and "NAME" the raw one.
  void attach_to_tracepoint(const std::string& name);
  // Loads and attaches a program that always ends at the label.
  void add_to_tracepoint(const std::string& name, const std::string& what,
                         const std::function<void(Program&, Label)>& write);
  void run_once(const std::string& open_file);
  // What `add` gives is kept out of steps(), but for its maps.
  std::vector<Step> steps_for_later(const std::function<void()>& add);

  bool uses(Map map) const { return maps_.contains(map); }
  std::vector<Step> steps() const;

 private:
  Step step_for(Map map) const;

  Environment& environment_;
  std::vector<Step> steps_;
  std::set<Map> maps_{Map::state};
};

// The programs of those sites, of which like ones share one. A uprobe traps only in `processes`, if there are any.
void add_site_programs(const std::deque<ProbedSite>& sites, const std::vector<Tid>& processes, Loader& loader,
                       const KernelFacts& kernel);

}  // namespace zond::bpf
