#include "analysis/calls/call_summary.h"

#include <algorithm>

namespace zond {

void CallSummary::add(const CallTree& tree) {
  path_.assign(1, 0);
  for (const Call& call : tree.calls) {
    if (call.state == Call::State::note) continue;
    if (call.depth >= path_.size()) {
      ++calls_left_out_;
      continue;
    }
    path_.resize(call.depth + 1);
    auto& callees = nodes_[path_.back()].callees;
    const auto known = callees.find(call.function->name);
    if (known != callees.end()) {
      path_.push_back(known->second);
    } else if (nodes_.size() <= kMostNodes) {
      path_.push_back(callees[call.function->name] = static_cast<uint32_t>(nodes_.size()));
      nodes_.push_back({{.name = call.function->name, .depth = call.depth}});
    } else {
      ++calls_left_out_;
      continue;
    }

    SummaryNode& sums = nodes_[path_.back()].sums;
    if (!call.began_earlier) ++sums.hits;
    if (!call.began_earlier && call.self_ns > 0) ++sums.self_hits;
    sums.total_ns += call.duration_ns;
    sums.self_ns += call.self_ns;
    sums.off_cpu_ns += call.off_cpu_ns;
    sums.probe_ns += tree.probe_ns_of(call).value_or(0);
  }
}

void CallSummary::add_path(std::span<const std::string_view> names, uint64_t hits, uint64_t amount) {
  uint32_t at = 0;
  for (uint32_t depth = 0; depth < names.size(); ++depth) {
    const auto [callee, is_new] = nodes_[at].callees.try_emplace(names[depth], nodes_.size());
    at = callee->second;
    if (is_new) nodes_.push_back({{.name = names[depth], .depth = depth}});
    nodes_[at].sums.hits += hits;
    nodes_[at].sums.total_ns += amount;
  }
  nodes_[at].sums.self_hits += hits;
  nodes_[at].sums.self_ns += amount;
}

void CallSummary::list(const Node& node, std::vector<SummaryNode>& listed) const {
  std::vector<const Node*> callees;
  callees.reserve(node.callees.size());
  for (const auto& [name, index] : node.callees) callees.push_back(&nodes_[index]);
  std::stable_sort(callees.begin(), callees.end(),
                   [](const Node* a, const Node* b) { return a->sums.total_ns > b->sums.total_ns; });
  for (const Node* callee : callees) {
    listed.push_back(callee->sums);
    list(*callee, listed);
  }
}

std::vector<SummaryNode> CallSummary::nodes() const {
  std::vector<SummaryNode> listed;
  list(nodes_.front(), listed);
  return listed;
}

}  // namespace zond
