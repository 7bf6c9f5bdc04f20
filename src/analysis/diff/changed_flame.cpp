#include "analysis/diff/comparison.h"

namespace zond {
namespace {

// The paths of both runs as one tree.
class BothRuns {
 public:
  void add(const Run& run, double factor, uint64_t FlameChange::*total, uint64_t FlameChange::*self) {
    std::vector<size_t> path = {0};
    for (const FlameNode& node : lay_out(run.merged.nodes(), run.measure).nodes) {
      path.resize(node.depth + 1);
      const auto [callee, is_new] = nodes_[path.back()].callees.try_emplace(node.name, nodes_.size());
      path.push_back(callee->second);
      if (is_new) nodes_.emplace_back();
      Node& both = nodes_[path.back()];
      both.name = run.functions.find(node.name)->second.shown_name;
      both.change.*total = static_cast<uint64_t>(factor * static_cast<double>(node.width));
      both.change.*self = static_cast<uint64_t>(factor * static_cast<double>(node.self_ns));
    }
  }

  // Depth first, and siblings by name, so that a function is in about the same place in every such picture.
  Flame flame(const Measure& measure) const {
    std::vector<SummaryNode> listed;
    std::vector<FlameChange> changes;
    for (std::vector<std::pair<size_t, uint32_t>> next = {{0, 0}}; !next.empty();) {
      const auto [index, level] = next.back();
      const Node& node = nodes_[index];
      next.pop_back();
      for (auto callee = node.callees.rbegin(); callee != node.callees.rend(); ++callee)
        next.emplace_back(callee->second, level + 1);
      if (level == 0) continue;
      listed.push_back({.name = node.name,
                        .depth = level - 1,
                        .self_ns = std::max(node.change.self_before, node.change.self_after)});
      changes.push_back(node.change);
    }
    Flame flame = lay_out(listed, measure);
    flame.changes = std::move(changes);
    return flame;
  }

 private:
  struct Node {
    std::string_view name;
    FlameChange change;
    std::map<std::string_view, size_t> callees;
  };

  std::vector<Node> nodes_ = {Node()};  // the first stands above the roots
};

}  // namespace

Flame flame_of(const RunComparison& comparison) {
  BothRuns both;
  both.add(comparison.before, 1, &FlameChange::before, &FlameChange::self_before);
  both.add(comparison.after, comparison.scale.factor, &FlameChange::after, &FlameChange::self_after);
  Flame flame = both.flame(comparison.after.measure);
  flame.left_out = comparison.before.merged.calls_left_out() + comparison.after.merged.calls_left_out();
  return flame;
}

}  // namespace zond
