#include "ui/index/lanes.h"

#include <fmt/core.h>

#include <algorithm>

namespace zond {
namespace {

constexpr size_t kDeepestLane = 128;

}  // namespace

Lanes::Lanes(const std::shared_ptr<Pass>& pass) {
  Timeline timeline(pass->info(), *this);
  TraceWalk walk(pass->info(), {.cpus = pass->question().scope.cpus}, timeline);
  pass->run(walk);
  file_.finish();
  arrange(pass->info().tasks);
}

Lanes::Group& Lanes::group_of(Group::Is is, int64_t id) {
  Group& group = groups_[{is, id}];
  group.is = is;
  group.id = id;
  return group;
}

uint32_t Lanes::intern(std::string_view name) {
  const auto known = name_indexes_.find(name);
  if (known != name_indexes_.end()) return known->second;
  const auto index = static_cast<uint32_t>(names_.size());
  name_indexes_.emplace(names_.emplace_back(name), index);
  return index;
}

uint32_t Lanes::name_of(const TrackItem& item) {
  const bool lasts = item.call != nullptr || (item.hit != nullptr && item.name.data() == item.hit->site->name.data());
  if (!lasts) return intern(item.name);
  return lasting_names_.get(reinterpret_cast<uintptr_t>(item.name.data()), [&] { return intern(item.name); });
}

void Lanes::on_track(const Track& track) {
  Group& group = track.is_of_cpu() ? group_of(Group::Is::cpu, track.cpu)
                 : track.kind == Track::Kind::counter
                     ? group_of(Group::Is::counter, track.index)
                     : group_of(Group::Is::task, Event{.cpu = track.cpu, .tid = track.tid}.task_key());
  group.name = track.owner;
  tracks_.push_back({&group, &group.slices[track.kind]});
}

void Lanes::on_begin(const TrackItem& item, uint64_t ts_ns) {
  TrackLanes& track = tracks_[item.track.index];
  const size_t depth = track.depth++;
  if (depth >= kDeepestLane) return;
  if (depth == track.slices->size()) track.slices->emplace_back();
  (*track.slices)[depth].push_back({ts_ns, ts_ns, name_of(item)}, file_);
  ++track.group->item_count;
}

void Lanes::on_finish(const TrackItem& item, uint64_t ts_ns) {
  TrackLanes& track = tracks_[item.track.index];
  if (track.depth > 0 && --track.depth < kDeepestLane) (*track.slices)[track.depth].back().to_ns = ts_ns;
}

void Lanes::place(Group& group, Levels& lanes, size_t depth, const Slice& slice) {
  while (depth < lanes.size() && !lanes[depth].empty() && lanes[depth].back().to_ns > slice.from_ns) ++depth;
  if (depth >= kDeepestLane) return;
  if (depth >= lanes.size()) lanes.resize(depth + 1);
  lanes[depth].push_back(slice, file_);
  ++group.item_count;
}

void Lanes::on_slice(const TrackItem& item, uint64_t from_ns, uint64_t to_ns, size_t depth) {
  const TrackLanes& track = tracks_[item.track.index];
  place(*track.group, *track.slices, depth, {from_ns, to_ns, name_of(item)});
}

void Lanes::on_instant(const TrackItem& item, uint64_t ts_ns) {
  const uint32_t cpu = item.hit->event->cpu;
  if (cpu >= cpus_.size()) cpus_.resize(cpu + 1);
  if (cpus_[cpu] == nullptr) cpus_[cpu] = &group_of(Group::Is::cpu, cpu);
  const Instant instant{ts_ns, name_of(item)};
  Group& task = *tracks_[item.track.index].group;
  task.instants.push_back(instant, file_);
  ++task.item_count;
  cpus_[cpu]->instants.push_back(instant, file_);
}

void Lanes::on_counter(const Track& track, uint64_t ts_ns, double value) {
  Group& group = *tracks_[track.index].group;
  group.samples.push_back({ts_ns, value}, file_);
  group.least = std::min(group.least, value);
  group.most = std::max(group.most, value);
}

void Lanes::on_run(const TrackItem& item, Tid tid, uint64_t from_ns, uint64_t to_ns) {
  on_slice({item.track, fmt::format("{}-{}", item.name, tid)}, from_ns, to_ns, 0);
  Group& task = group_of(Group::Is::task, tid);
  place(task, task.slices[Track::Kind::running], 0, {from_ns, to_ns, intern(item.track.owner)});
}

void Lanes::on_switch(const TaskSwitch& change) {
  for (const TaskSwitch::Side& side : {change.from, change.to}) {
    if (side.tid > 0) switched_names_.try_emplace(side.tid, side.name);
  }
}

void Lanes::arrange(const TaskTable& tasks) {
  for (auto& [key, group] : groups_) {
    if (group.is == Group::Is::cpu) group.name = fmt::format("CPU {}", group.id);
    if (const auto tid = static_cast<Tid>(group.id); group.is == Group::Is::task && tid > 0) {
      const bool is_known = tasks.find(tid, UINT64_MAX) != nullptr || !switched_names_.contains(tid);
      group.name = fmt::format("{}-{}", is_known ? tasks.name(tid, UINT64_MAX) : switched_names_[tid], tid);
    }
    arranged_.push_back(&group);
  }
  std::stable_sort(arranged_.begin(), arranged_.end(), [](const Group* a, const Group* b) {
    return a->is != b->is ? a->is < b->is : a->is == Group::Is::task && a->item_count > b->item_count;
  });
}

}  // namespace zond
