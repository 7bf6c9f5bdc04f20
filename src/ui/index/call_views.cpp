#include <algorithm>
#include <set>

#include "base/json_writer.h"
#include "base/strings.h"
#include "ui/index/views.h"

namespace zond {
namespace {

constexpr size_t kMostFlameBoxes = 20'000;

void write_node(JsonWriter& json, const TraceIndex& index, size_t at) {
  const FlameNode& node = index.flame.nodes[at];
  json.member("id", index.path_ids[at]).member("name", node.name).member("depth", node.depth);
  json.member("hits", node.hits).member("total", node.width).member("self", node.self_ns);
  json.member("offCpu", node.off_cpu_ns);
}

// The node with the id `root`, or the widest of those with that `name`. Past the last one if there is none.
size_t flame_root(const TraceIndex& index, const Parameters& query) {
  const std::vector<FlameNode>& nodes = index.flame.nodes;
  const uint64_t id = query.number("root", UINT64_MAX);
  const std::string name = query.text("name");
  size_t root = nodes.size();
  for (size_t at = 0; at < nodes.size(); ++at) {
    const bool is_meant = name.empty() ? index.path_ids[at] == id : nodes[at].name == name;
    if (is_meant && (root == nodes.size() || nodes[at].width > nodes[root].width)) root = at;
  }
  return root;
}

}  // namespace

// A node is open if it is above `levels`, or else if its id is among `toggled`; both together close it.
std::string tree_json(const TraceIndex& index, const Parameters& query) {
  std::set<uint32_t> toggled;
  const std::string ids = query.text("toggled");
  for (const std::string_view id : split(ids, ',')) toggled.insert(parse_number<uint32_t>(id).value_or(0));
  const uint64_t levels = query.number("levels", 2);
  const uint64_t first = query.number("first", 0, UINT32_MAX);
  const uint64_t end = first + query.number("count", 50, kMostRowsAsked);

  JsonWriter json;
  json.open('{').member("first", first).member("whole", index.flame.width).key("rows").open('[');
  const std::vector<FlameNode>& nodes = index.flame.nodes;
  size_t row = 0;
  for (size_t at = 0; at < nodes.size(); ++row) {
    const bool has_callees = nodes[at].end > at + 1;
    const bool is_open = has_callees && (nodes[at].depth < levels) != toggled.contains(index.path_ids[at]);
    if (row >= first && row < end) {
      write_node(json.open('{'), index, at);
      json.member("hasCallees", has_callees).member("isOpen", is_open).close('}');
    }
    at = is_open ? at + 1 : nodes[at].end;
  }
  return json.close(']').member("total", row).close('}').text();
}

// The node `root` fills the width, under its callers. Boxes narrower than a pixel are only counted, as `hidden`.
std::string flame_json(const TraceIndex& index, const Parameters& query) {
  const std::vector<FlameNode>& nodes = index.flame.nodes;
  const size_t root = flame_root(index, query);
  const bool has_root = root < nodes.size();
  const uint64_t start = has_root ? nodes[root].start : 0;
  const double whole = std::max<uint64_t>(has_root ? nodes[root].width : index.flame.width, 1);
  const double pixel = whole / std::max<uint64_t>(query.number("width", 1000, kWidestScreen), 1);

  JsonWriter json;
  json.open('{').member("whole", index.flame.width);
  json.member("root", has_root ? std::optional(index.path_ids[root]) : std::nullopt).key("boxes").open('[');
  size_t count = 0;
  size_t hidden = 0;
  uint64_t hidden_width = 0;
  for (size_t at = 0; at < (has_root ? nodes[root].end : nodes.size());) {
    const FlameNode& node = nodes[at];
    const bool is_caller = has_root && at <= root && node.end > root;
    const bool is_outside = has_root && at < root;
    if (!is_caller && (is_outside || node.width < pixel || count >= kMostFlameBoxes)) {
      if (!is_outside && node.width > 0) {
        hidden += node.end - at;
        hidden_width += node.width;
      }
      at = node.end;
      continue;
    }
    write_node(json.open('{'), index, at++);
    json.member("x", is_caller ? 0 : (node.start - start) / whole).member("width", is_caller ? 1 : node.width / whole);
    json.close('}');
    ++count;
  }
  return json.close(']').member("hidden", hidden).member("hiddenTotal", hidden_width).close('}').text();
}

}  // namespace zond
