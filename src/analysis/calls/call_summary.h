#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analysis/calls/call_tree.h"

namespace zond {

struct SummaryNode {
  std::string_view name;
  uint32_t depth = 0;
  uint64_t hits = 0;
  uint64_t total_ns = 0;
  uint64_t self_ns = 0;
  uint64_t off_cpu_ns = 0;
  uint64_t probe_ns = 0;
  uint64_t self_hits = 0;  // of paths that end here
};

// All call trees merged into one, with a node for each path from a root.
class CallSummary {
 public:
  static constexpr size_t kMostNodes = 500'000;

  void add(const CallTree& tree);

  // Outermost first. The paths of a profile are in memory already, so there is no limit to these.
  void add_path(std::span<const std::string_view> names, uint64_t hits, uint64_t amount);

  // Depth first, and among siblings the longest first.
  std::vector<SummaryNode> nodes() const;

  // Calls on new paths once there are kMostNodes. Their time is still in their callers' totals.
  uint64_t calls_left_out() const { return calls_left_out_; }

 private:
  struct Node {
    SummaryNode sums;
    std::map<std::string_view, uint32_t> callees;
  };

  void list(const Node& node, std::vector<SummaryNode>& listed) const;

  std::vector<Node> nodes_ = {Node()};  // the first stands above the roots
  std::vector<uint32_t> path_;
  uint64_t calls_left_out_ = 0;
};

}  // namespace zond
