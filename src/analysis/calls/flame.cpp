#include "analysis/calls/flame.h"

#include <algorithm>

#include "base/strings.h"

namespace zond {
namespace {

// "read+0x1d (libc.so.6)" is "read". A C++ name may hold spaces and brackets of its own.
std::string_view function_of_frame(std::string_view frame) {
  return frame.substr(0, std::min(frame.find("+0x"), frame.rfind(" (")));
}

}  // namespace

void FlameBuilder::add(const CallTree& tree) {
  has_calls_ = true;
  calls_.add(tree);
}

void FlameBuilder::push_frame(std::string_view name) {
  auto known = functions_.find(name);
  if (known == functions_.end()) {
    if (functions_.size() >= CallSummary::kMostNodes) name = "[other]";
    known = functions_.emplace(name, GraphFunction{std::string(name)}).first;
  }
  frames_.push_back({.function = &known->second, .duration_ns = 1, .depth = static_cast<uint32_t>(frames_.size())});
}

void FlameBuilder::add(const Hit& hit) {
  if (has_calls_ || !hit.counts()) return;
  frames_.clear();
  push_frame(info_.tasks.name(hit.event->tid, hit.event->ts_ns));
  const std::vector<std::string_view> user_frames = split(hit.user_stack.value_or(""), '\n');
  std::for_each(user_frames.rbegin(), user_frames.rend(), [&](auto frame) { push_frame(function_of_frame(frame)); });
  const std::span<const uint64_t> stack = hit.stack.value_or(std::span<const uint64_t>());
  std::for_each(stack.rbegin(), stack.rend(), [&](auto address) { push_frame(function_name(info_.symbols, address)); });
  if (frames_.size() == 1 || frames_.back().function->name != hit.site->name) push_frame(hit.site->name);
  frames_.back().self_ns = 1;
  stacks_.add({hit.event->tid, frames_});
}

Flame FlameBuilder::flame() const {
  const CallSummary& summary = has_calls_ ? calls_ : stacks_;
  Flame flame{.is_time = has_calls_, .left_out = summary.calls_left_out()};
  for (const SummaryNode& node : summary.nodes()) flame.nodes.push_back({node});

  // Widths from the last node back, so that callees come before their caller. Then places from the first on.
  std::vector<FlameNode>& nodes = flame.nodes;
  for (size_t i = nodes.size(); i-- > 0;) {
    FlameNode& node = nodes[i];
    node.width = node.self_ns;
    for (node.end = i + 1; node.end < nodes.size() && nodes[node.end].depth > node.depth;
         node.end = nodes[node.end].end) {
      node.width += nodes[node.end].width;
    }
    node.width = std::max(node.width, node.total_ns);
  }
  std::vector<uint64_t> next_start = {0};  // by depth
  for (FlameNode& node : nodes) {
    node.start = next_start[node.depth];
    next_start.resize(node.depth + 2);
    next_start[node.depth] += node.width;
    next_start[node.depth + 1] = node.start;
  }
  flame.width = next_start.front();
  return flame;
}

}  // namespace zond
