#include <algorithm>
#include <unordered_map>

#include "base/json_writer.h"
#include "base/strings.h"
#include "ui/index/lanes.h"

namespace zond {
namespace {

constexpr size_t kFoldedDepth = 4;
constexpr uint64_t kMostLanesAsked = 200;
constexpr uint64_t kPixelsInStep = 2;

// Writes the lanes' content between two times. What is smaller than a step of the screen is merged with its neighbours.
class LaneWriter {
 public:
  LaneWriter(const Lanes& lanes, const TimeRange& span, const Parameters& query, JsonWriter& json)
      : lanes_(lanes), json_(json), origin_ns_(span.from_ns) {
    const uint64_t length = span.to_ns - origin_ns_;
    from_ns_ = origin_ns_ + query.number("from", 0, length);
    to_ns_ = std::max(from_ns_, origin_ns_ + query.number("to", length, length));
    const uint64_t steps = std::max<uint64_t>(query.number("width", 1000, kWidestScreen) / kPixelsInStep, 1);
    step_ns_ = (to_ns_ - from_ns_) / steps + 1;
  }

  // Four numbers for each: from, to, the index of its name, and how many it stands for.
  template <typename Item>
  void write(const SpilledList<Item>& list) {
    typename SpilledList<Item>::Reader items(list, lanes_.file());
    size_t at = items.partition_point(0, [&](const Item& item) { return item.end_ns() < from_ns_; });
    while (at < list.size() && items[at].from_ns <= to_ns_) {
      const Item first = items[at];
      const size_t next =
          items.partition_point(at + 1, [&](const Item& item) { return item.end_ns() < first.from_ns + step_ns_; });
      json_.value(relative(first.from_ns)).value(relative(items[next - 1].end_ns()));
      json_.value(name_index(first.name)).value(next - at);
      at = next;
    }
  }

  // Three numbers for each step: its first time, and its greatest and last values.
  void write(const SpilledList<Lanes::Sample>& list) {
    SpilledList<Lanes::Sample>::Reader samples(list, lanes_.file());
    size_t at = samples.partition_point(0, [&](const Lanes::Sample& sample) { return sample.ts_ns < from_ns_; });
    if (at > 0) --at;
    while (at < list.size() && samples[at].ts_ns <= to_ns_) {
      const uint64_t ts_ns = samples[at].ts_ns;
      double last = samples[at].value;
      double most = last;
      for (++at; at < list.size() && samples[at].ts_ns < ts_ns + step_ns_; ++at) {
        last = samples[at].value;
        most = std::max(most, last);
      }
      json_.value(relative(ts_ns)).value(most).value(last);
    }
  }

  const std::vector<std::string_view>& names() const { return names_; }

 private:
  uint64_t relative(uint64_t ts_ns) const { return ts_ns - std::min(ts_ns, origin_ns_); }

  size_t name_index(uint32_t name) {
    const auto [known, is_new] = name_indexes_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(lanes_.name(name).substr(0, 200));
    return known->second;
  }

  const Lanes& lanes_;
  JsonWriter& json_;
  uint64_t origin_ns_;
  uint64_t from_ns_;
  uint64_t to_ns_;
  uint64_t step_ns_;
  std::vector<std::string_view> names_;
  std::unordered_map<uint32_t, size_t> name_indexes_;
};

bool is_deep(const Lanes::Group& group) {
  return std::ranges::any_of(group.slices, [](auto& track) { return track.second.size() > kFoldedDepth; });
}

}  // namespace

std::string timeline_json(const Lanes& lanes, const TimeRange& span, const Parameters& query) {
  const std::string search = query.text("search");
  const std::string show = query.text("show");
  const std::string open_keys = query.text("open");
  const std::vector<std::string_view> open = split(open_keys, ',');
  const uint64_t first = query.number("first", 0, UINT32_MAX);
  const uint64_t end = first + query.number("count", 50, kMostLanesAsked);

  JsonWriter json;
  LaneWriter writer(lanes, span, query, json);
  json.open('{').member("first", first).key("rows").open('[');
  size_t row = 0;
  for (const Lanes::Group* group : lanes.groups()) {
    const bool is_cpu = group->is == Lanes::Group::Is::cpu;
    if (show == (is_cpu ? "tasks" : "cpus") || !contains(group->name, search)) continue;
    const std::string key = Lanes::key_of(group->is, group->id);
    const bool is_open = includes(open, key);
    const size_t first_of_group = row;
    const auto add_lane = [&](Track::Kind kind, bool starts_track, const auto& content) {
      if (content.empty() || row++ < first || row > end) return;
      json.open('{').member("group", group->name).member("key", key).member("kind", Track{.kind = kind}.kind_name());
      json.member("startsGroup", row - 1 == first_of_group).member("startsTrack", starts_track);
      json.member("isDeep", is_deep(*group)).member("least", group->least).member("most", group->most);
      json.key("items").open('[');
      writer.write(content);
      json.close(']').close('}');
    };
    for (const auto& [kind, levels] : group->slices) {
      for (size_t depth = 0; depth < levels.size() && (is_open || depth < kFoldedDepth); ++depth)
        add_lane(kind, depth == 0, levels[depth]);
    }
    add_lane(Track::Kind::events, true, group->instants);
    add_lane(Track::Kind::counter, true, group->samples);
  }
  return json.close(']').member("total", row).member("names", writer.names()).close('}').text();
}

}  // namespace zond
