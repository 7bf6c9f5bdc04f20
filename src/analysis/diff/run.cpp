#include "analysis/diff/run.h"

#include "symbols/demangle.h"

namespace zond {
namespace {

// A system call's function has its processor's name before its own.
std::string key_of(std::string_view name) {
  for (const std::string_view prefix : {"__x64_", "__arm64_", "__ia32_", "__riscv_"}) {
    if (name.starts_with(prefix) && name.substr(prefix.size()).starts_with("sys_")) name.remove_prefix(prefix.size());
  }
  return std::string(name);
}

uintptr_t address_of(const void* object) { return reinterpret_cast<uintptr_t>(object); }

void add_timed_call(RunFunction& function, uint64_t duration_ns, std::optional<uint64_t> self_ns) {
  function.is_timed = true;
  function.lacks_self |= !self_ns;
  function.total += duration_ns;
  function.self += self_ns.value_or(0);
  function.costs.add(self_ns.value_or(duration_ns));
}

}  // namespace

RunFunction& RunReader::function_named(std::string_view name, bool has_binary) {
  const std::string without_clone = source_name(name);
  std::string_view plain = without_clone;
  if (has_binary) plain = without_binary(plain.starts_with("usdt:") ? without_binary(plain) : plain);
  const auto [known, is_new] = run_.functions.try_emplace(key_of(plain));
  RunFunction& function = known->second;
  if (is_new) {
    function.name = known->first;
    function.shown_name = without_clone;
    function.key_hash = std::hash<std::string>()(function.name);
  }
  return function;
}

void RunReader::add(const Total& total) {
  RunFunction& function = function_named(total.name);
  function.own_hits = function.hits += total.hits;
  if (!total.durations) return;
  function.is_timed = function.lacks_self = true;
  function.total += total.durations->total;
  (function.cost_sums ? *function.cost_sums : function.cost_sums.emplace()).merge(*total.durations);
}

void RunReader::on_hit(const Hit& hit) {
  const HitSite& site = *hit.site;
  const auto fold_site = [&] {
    if (hit.event->format->system == kOwnSystem) return Folded{};
    return Folded{&function_named(site.name, site.probe != nullptr && !site.probe->places.empty())};
  };
  RunFunction* function = by_address_.get(address_of(&site), fold_site).function;
  if (function == nullptr) return;
  if (hit.counts()) function->own_hits = ++function->hits;
  if (hit.duration_ns) add_timed_call(*function, *hit.duration_ns, hit.self_ns);
}

RunReader::Folded RunReader::fold(const GraphFunction& function) {
  // The tracer wakes its reader by an interrupt. Where the scheduler itself is not traced, its callees seem to be
  // those of whoever it has preempted.
  static const std::pair<GlobList, Scheduling> kNames[] = {
      {GlobList("schedule __schedule schedule_rtlock"), Scheduling::sleep},
      {GlobList("preempt_schedule* arch_irq_work_raise housekeeping_any_cpu"), Scheduling::preemption},
      {GlobList("rcu_note_context_switch"), Scheduling::begins_switch},
      {GlobList("finish_task_switch *raw_spin_*unlock*"), Scheduling::ends_switch}};
  RunFunction& folded = function_named(function.name);
  if (function.site != nullptr) return {&folded};
  CallPaths::mark_chance(folded);
  const auto* known = std::ranges::find_if(kNames, [&](const auto& names) { return names.first.matches(folded.name); });
  return {&folded, known != std::end(kNames) ? known->second : Scheduling::none};
}

// Without interrupts and preemptions. What the scheduler does in a sleep, and what a piece does that the compiler has
// split off a function, is the time of that call itself.
void RunReader::keep_plain_calls(const CallTree& tree) {
  calls_.clear();
  functions_.clear();
  uint32_t skipped_below = UINT32_MAX;
  uint32_t switch_depth = 0;  // of the scheduler's calls, while it switches tasks
  for (const Call& call : tree.calls) {
    if (call.depth > skipped_below || call.state == Call::State::note) continue;
    const Folded folded = by_address_.get(address_of(call.function), [&] { return fold(*call.function); });
    if (folded.scheduling == Scheduling::begins_switch) switch_depth = call.depth;
    const bool is_in_switch = call.depth == switch_depth;
    if (!is_in_switch || folded.scheduling == Scheduling::ends_switch) switch_depth = 0;
    const bool is_aside =
        call.depth > 0 && (call.is_interrupt || is_in_switch || folded.scheduling == Scheduling::preemption);
    const bool is_sleep = folded.scheduling == Scheduling::sleep;
    skipped_below = is_aside || is_sleep ? call.depth : UINT32_MAX;
    if (is_aside) continue;
    if (call.depth >= kept_as_.size()) {
      kept_as_.resize(call.depth + 1);
      originals_.resize(call.depth + 1);
    }
    originals_[call.depth] = call.function;
    Call* caller = call.depth > 0 ? &calls_[kept_as_[call.depth - 1]] : nullptr;
    if (caller != nullptr && caller->function == folded.function &&
        originals_[call.depth - 1]->name != call.function->name) {
      caller->self_ns += call.self_ns;
      kept_as_[call.depth] = kept_as_[call.depth - 1];
      continue;
    }
    const uint32_t depth = caller != nullptr ? caller->depth + 1 : 0;
    kept_as_[call.depth] = calls_.size();
    Call& kept = calls_.emplace_back(call);
    kept.function = functions_.emplace_back(folded.function);
    kept.depth = depth;
    if (is_sleep) kept.self_ns = kept.duration_ns;
  }
}

void RunReader::on_tree(const CallTree& tree) {
  keep_plain_calls(tree);
  if (calls_.empty()) return;
  for (const Call& call : calls_) {
    RunFunction& function = *functions_[&call - calls_.data()];
    if (!call.began_earlier) {
      function.own_hits = ++function.hits;
      function.root_hits += call.depth == 0 ? 1 : 0;
    }
    if (call.has_returned() && info_.has_durations) add_timed_call(function, call.duration_ns, call.self_ns);
  }
  // `count` may record its functions with the graph tracer too.
  if (info_.probes.empty() || !info_.graph_roots.empty()) {
    run_.kind = Run::Kind::graph;
    run_.paths.add(calls_);
  }
  if (is_to_be_drawn_ && run_.kind == Run::Kind::graph) run_.merged.add({tree.tid, calls_});
}

// Beside a probe's hits it is there only to explain them.
void RunReader::on_profile(const Profile& profile) {
  if (!run_.functions.empty()) return;
  run_.kind = Run::Kind::profile;
  run_.measure = profile.measure;
  std::map<RunFunction*, ProfileSums> own;
  std::vector<RunFunction*> path;
  for (const ProfileRow& row : profile.rows) {
    path.clear();
    for (const ProfileRow::Step& step : row.path()) {
      RunFunction* function =
          by_address_.get(address_of(step.name.data()), [&] { return Folded{&function_named(step.name)}; }).function;
      if (!includes(path, function)) {
        function->hits += row.hits;
        function->total += row.amount;
        function->is_timed = true;
      }
      path.push_back(function);
    }
    own[path.back()] += row;
    if (is_to_be_drawn_)
      run_.merged.add_path(each_of(path, [](auto* one) { return std::string_view(one->name); }), row.hits, row.amount);
  }
  for (const auto& [function, sums] : own) {
    function->own_hits = sums.hits;
    function->self = sums.amount;
    const auto amount = static_cast<double>(sums.amount);
    function->cost_sums = {sums.hits, sums.amount,
                           std::max(0.0, sums.squares - amount * amount / std::max<double>(sums.hits, 1))};
  }
}

void RunReader::on_end() {
  // Those of interrupts, which are in no path either.
  std::erase_if(run_.functions, [](const auto& one) { return one.second.hits == 0 && !one.second.is_timed; });
  const bool has_times = std::ranges::any_of(run_.functions, [](auto& one) { return one.second.is_timed; });
  if (!has_times) run_.measure = {};
  if (!is_to_be_drawn_ || run_.kind != Run::Kind::counts) return;
  for (const auto& [key, function] : run_.functions)
    run_.merged.add_path(std::array{std::string_view(key)}, function.hits, has_times ? function.cost() : function.hits);
}

}  // namespace zond
