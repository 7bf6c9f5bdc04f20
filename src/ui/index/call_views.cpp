#include "ui/index/call_views.h"

#include <algorithm>
#include <set>

#include "analysis/trace_walk.h"
#include "base/strings.h"

namespace zond {
namespace {

constexpr size_t kMostFlameBoxes = 20'000;
constexpr size_t kMostNeighbours = 100;

class FlameSink final : public TraceSink {
 public:
  explicit FlameSink(const TraceInfo& info) : builder(info) {}

  void on_hit(const Hit& hit) override {
    if (hit.has_stack() && takes_stacks) builder.add(hit);
  }
  void on_tree(const CallTree& tree) override { builder.add(tree); }
  void on_profile(const Profile& profile) override { builder.add(profile); }

  FlameBuilder builder;
  bool takes_stacks = true;
};

void write_neighbours(JsonWriter& json, const std::map<std::string_view, uint64_t>& widths) {
  std::vector<std::pair<std::string_view, uint64_t>> all(widths.begin(), widths.end());
  std::ranges::stable_sort(all, std::greater(), [](const auto& named) { return named.second; });
  json.open('{').member("total", all.size()).key("rows").open('[');
  for (const auto& [name, width] : std::span(all).first(std::min(all.size(), kMostNeighbours)))
    json.open('{').member("name", name).member("total", width).close('}');
  json.close(']').close('}');
}

}  // namespace

CallViews::CallViews(const std::shared_ptr<Pass>& pass) {
  const Question& question = pass->question();
  FlameSink sink(pass->info());
  if (const auto* asked = question.as<ProfileQuestion>()) {
    Profiler profiler(pass->info(), *asked, question.scope.cpus);
    pass->run(profiler.sink());
    const Profile profile = profiler.take_all();
    sink.on_profile(profile);
    functions_ = profile.functions();
    keep(sink.builder.flame());
    return;
  }
  GraphOptions options{.cpus = question.scope.cpus};
  if (const auto* asked = question.as<GraphQuestion>()) {
    options.depth = asked->reach.depth;
    options.over_ns = asked->over_ns;
    sink.takes_stacks = false;
  }
  TraceWalk walk(pass->info(), options, sink);
  pass->run(walk);
  keep(sink.builder.flame());
}

// With names of its own, so that the recording and its symbols can go.
void CallViews::keep(Flame flame) {
  flame_ = std::move(flame);
  std::vector<uint32_t> path = {2166136261};
  for (FlameNode& node : flame_.nodes) {
    node.name = *names_.emplace(node.name).first;
    uint32_t hash = path[node.depth] * 31 + 1;
    for (const char c : node.name) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
    path.resize(node.depth + 1);
    path.push_back(path_ids_.emplace_back(hash));
  }
}

void CallViews::write_measure(JsonWriter& json) const {
  json.member("whole", flame_.width).member("isTime", flame_.measure.is_time).member("hit", flame_.measure.hit);
  json.member("quantity", flame_.measure.quantity).member("leftOut", flame_.left_out);
}

// What is below a match counts only once.
uint64_t CallViews::width_matching(std::string_view text) const {
  uint64_t width = 0;
  for (size_t at = 0; at < flame_.nodes.size() && !text.empty();) {
    const FlameNode& node = flame_.nodes[at];
    const bool matches = contains(node.name, text);
    width += matches ? node.width : 0;
    at = matches ? node.end : at + 1;
  }
  return width;
}

void CallViews::write_node(JsonWriter& json, size_t at) const {
  const FlameNode& node = flame_.nodes[at];
  json.member("id", path_ids_[at]).member("name", node.name).member("depth", node.depth);
  json.member("hits", node.hits).member("total", node.width).member("self", node.self_ns);
  json.member("offCpu", node.off_cpu_ns);
}

// The node with the id `root`, or the widest of those with that `name`. Past the last one if there is none.
size_t CallViews::root_of(const Parameters& query) const {
  const std::vector<FlameNode>& nodes = flame_.nodes;
  const uint64_t id = query.number("root", UINT64_MAX);
  const std::string name = query.text("name");
  size_t root = nodes.size();
  for (size_t at = 0; at < nodes.size(); ++at) {
    const bool is_meant = name.empty() ? path_ids_[at] == id : nodes[at].name == name;
    if (is_meant && (root == nodes.size() || nodes[at].width > nodes[root].width)) root = at;
  }
  return root;
}

// A node is open if it is above `levels`, or else if its id is among `toggled`; both together close it.
std::string CallViews::tree_json(const Parameters& query) const {
  std::set<uint32_t> toggled;
  const std::string ids = query.text("toggled");
  for (const std::string_view id : split(ids, ',')) toggled.insert(parse_number<uint32_t>(id).value_or(0));
  const uint64_t levels = query.number("levels", 2);
  const uint64_t first = query.number("first", 0, UINT32_MAX);
  const uint64_t end = first + query.number("count", 50, kMostRowsAsked);

  JsonWriter json;
  write_measure(json.open('{').member("first", first));
  json.key("rows").open('[');
  const std::vector<FlameNode>& nodes = flame_.nodes;
  size_t row = 0;
  for (size_t at = 0; at < nodes.size(); ++row) {
    const bool has_callees = nodes[at].end > at + 1;
    const bool is_open = has_callees && (nodes[at].depth < levels) != toggled.contains(path_ids_[at]);
    if (row >= first && row < end) {
      write_node(json.open('{'), at);
      json.member("hasCallees", has_callees).member("isOpen", is_open).close('}');
    }
    at = is_open ? at + 1 : nodes[at].end;
  }
  return json.close(']').member("total", row).close('}').text();
}

// The node `root` fills the width, under its callers. Boxes narrower than a pixel are only counted, as `hidden`.
std::string CallViews::flame_json(const Parameters& query) const {
  const std::vector<FlameNode>& nodes = flame_.nodes;
  const size_t root = root_of(query);
  const bool has_root = root < nodes.size();
  const uint64_t start = has_root ? nodes[root].start : 0;
  const double whole = std::max<uint64_t>(has_root ? nodes[root].width : flame_.width, 1);
  const double pixel = whole / std::max<uint64_t>(query.number("width", 1000, kWidestScreen), 1);

  JsonWriter json;
  write_measure(json.open('{').member("matched", width_matching(query.text("search"))));
  json.member("root", has_root ? std::optional(path_ids_[root]) : std::nullopt).key("boxes").open('[');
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
    write_node(json.open('{'), at++);
    json.member("x", is_caller ? 0 : (node.start - start) / whole).member("width", is_caller ? 1 : node.width / whole);
    json.close('}');
    ++count;
  }
  return json.close(']').member("hidden", hidden).member("hiddenTotal", hidden_width).close('}').text();
}

std::string CallViews::functions_json(const Parameters& query) const {
  const std::string search = query.text("search");
  const uint64_t first = query.number("first", 0, UINT32_MAX);
  const uint64_t end = first + query.number("count", 50, kMostRowsAsked);
  JsonWriter json;
  write_measure(json.open('{').member("first", first));
  json.key("rows").open('[');
  size_t row = 0;
  for (const FunctionRow& function : functions_) {
    if (!contains(function.name, search) || row++ < first || row > end) continue;
    json.open('{').member("name", function.name).member("object", function.object);
    json.member("self", function.self.amount).member("total", function.total.amount).close('}');
  }
  return json.close(']').member("total", row).close('}').text();
}

// Recursion counts once: neither the function nor a callee counts again below itself.
std::string CallViews::neighbours_json(const Parameters& query) const {
  const std::string name = query.text("chosen");
  const std::vector<FlameNode>& nodes = flame_.nodes;
  std::map<std::string_view, uint64_t> callers;
  std::map<std::string_view, uint64_t> callees;
  std::map<std::string_view, size_t> counted_until;
  std::vector<std::string_view> path;
  uint64_t total = 0;
  uint64_t self = 0;
  for (size_t at = 0; at < nodes.size(); ++at) {
    const FlameNode& node = nodes[at];
    path.resize(node.depth);
    const bool is_chosen = node.name == name;
    if (is_chosen) self += node.self_ns;
    if ((is_chosen || (!path.empty() && path.back() == name)) && at >= counted_until[node.name]) {
      counted_until[node.name] = node.end;
      (is_chosen ? total : callees[node.name]) += node.width;
      if (is_chosen && !path.empty()) callers[path.back()] += node.width;
    }
    path.push_back(node.name);
  }
  JsonWriter json;
  write_measure(json.open('{').member("name", name).member("total", total).member("self", self));
  write_neighbours(json.key("callers"), callers);
  write_neighbours(json.key("callees"), callees);
  return json.close('}').text();
}

}  // namespace zond
