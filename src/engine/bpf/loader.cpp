#include "engine/bpf/loader.h"

#include <fmt/format.h>

namespace zond::bpf {
namespace {

using Kind = Hook::Kind;

wire::BpfProgram program_for(const Hook& hook, const BpfFeatures& features) {
  if (hook.is_through_perf()) return {BPF_PROG_TYPE_TRACEPOINT};
  switch (hook.kind) {
    case Kind::trampoline:
      return {BPF_PROG_TYPE_TRACING, hook.at_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY, hook.type_id};
    case Kind::session: return {BPF_PROG_TYPE_KPROBE, kKprobeSession};
    case Kind::kprobe: return {BPF_PROG_TYPE_KPROBE};
    case Kind::uprobe: return {BPF_PROG_TYPE_KPROBE, features.has_uprobe_multi ? kUprobeMulti : 0};
    default: return {BPF_PROG_TYPE_RAW_TRACEPOINT};
  }
}

bool is_tracepoint_of_perf(const std::string& name) { return contains(name, "/"); }

}  // namespace

void Loader::load(const Hook& hook, const std::string& what, const std::function<void(Program&)>& write) {
  Program program(environment_);
  write(program);
  maps_.insert(program.maps().begin(), program.maps().end());
  wire::BpfProgram made = program_for(hook, environment_.kernel.features);
  made.code = program.finish();
  const std::string words =
      fmt::format("a program of {} that {}", count_of(made.code.size() / kWord, "instruction"), what);
  steps_.push_back({.apply = {Action::Op::bpf_load, words}, .program = std::move(made)});
}

void Loader::attach(wire::BpfLink link, const std::string& where) {
  steps_.push_back({.apply = {Action::Op::bpf_attach, where}, .link = std::move(link)});
}

void Loader::attach_to_tracepoint(const std::string& name) {
  if (is_tracepoint_of_perf(name)) return attach({wire::BpfLink::Kind::tracepoint, name}, "to the tracepoint " + name);
  attach({wire::BpfLink::Kind::raw_tracepoint, name}, "to the raw tracepoint " + name);
}

void Loader::add_to_tracepoint(const std::string& name, const std::string& what,
                               const std::function<void(Program&, Label)>& write) {
  const Hook hook{is_tracepoint_of_perf(name) ? Kind::tracepoint : Kind::raw_tracepoint};
  load(hook, what, [&](Program& program) {
    const Label done = program.label();
    write(program, done);
    program.place(done);
    program.return_with(hook.result());
  });
  attach_to_tracepoint(name);
}

void Loader::run_once(const std::string& open_file) { steps_.push_back({{Action::Op::bpf_run, open_file}}); }

std::vector<Step> Loader::steps_for_later(const std::function<void()>& add) {
  std::vector<Step> earlier = std::exchange(steps_, {});
  add();
  return std::exchange(steps_, std::move(earlier));
}

Step Loader::step_for(Map map) const {
  using MapKind = wire::BpfMap::Kind;
  const TableSizes& sizes = environment_.sizes;
  const uint32_t cpus = environment_.kernel.cpu_limit();
  const auto creating = [&](const char* name, MapKind kind, size_t value_size, uint32_t count,
                            std::string content = {}) {
    const std::string size = kind == MapKind::array ? " (" + describe_size(value_size * count) + ")" : "";
    return Step{.apply = {Action::Op::bpf_create, name + size},
                .map = wire::BpfMap{static_cast<uint8_t>(map), kind, static_cast<uint32_t>(value_size), count,
                                    std::move(content)}};
  };
  switch (map) {
    case Map::state: return creating("of switches and task sets", MapKind::array, state::kSize, 1);
    case Map::constants:
      return creating("of constants", MapKind::array, environment_.constants.size(), 1, environment_.constants);
    case Map::calls: return creating("of calls in progress", MapKind::array, sizes.set_size(), sizes.call_sets);
    case Map::cells: return creating("of totals", MapKind::array, sizes.cell_size(), 2 * sizes.cells_in_half());
    case Map::workspaces:
      return creating("of workspaces", MapKind::array, environment_.workspace_size, sizes.workspaces);
    case Map::cpus: return creating("of each CPU's past", MapKind::array, sizes.cpu_size, cpus);
    case Map::ring: return creating("of buffers for hits", MapKind::rings, 4, cpus);
    case Map::task_ring: return creating("of buffers for the command's tasks", MapKind::rings, 4, cpus);
    case Map::cgroup: break;
  }
  return creating("of the cgroup", MapKind::cgroup, 4, 1, environment_.session.cgroup_folder);
}

std::vector<Step> Loader::steps() const {
  std::vector<Step> all = each_of(maps_, [&](Map map) { return step_for(map); });
  all.front().undo = {{Action::Op::bpf_close}};
  all.insert(all.end(), steps_.begin(), steps_.end());
  return all;
}

}  // namespace zond::bpf
