#include "analysis/diff/call_paths.h"

#include <algorithm>
#include <bit>
#include <set>

#include "analysis/errors.h"
#include "base/glob.h"

namespace zond {

void CallPaths::mark_chance(RunFunction& function) {
  static const GlobList kChance(
      "schedule __schedule schedule_rtlock *cond_resched* rcu_* __rcu_* preempt_count_* *raw_spin_* do_softirq* "
      "__do_softirq handle_softirqs handle_mm_fault do_page_fault do_user_addr_fault do_mem_abort lock_vma_under_rcu "
      "lock_mm_and_find_vma");
  static const GlobList kWithChanceCallees(
      "*kmalloc* kmem_cache_* kfree kvfree *alloc_pages* *alloc_frozen_pages* *folio_alloc* *free_pages call_rcu* "
      "try_to_wake_up __wake_up* mutex_lock* mutex_unlock down_* up_read up_write rt_spin_*");
  function.is_chance = kChance.matches(function.name);
  function.has_chance_callees = kWithChanceCallees.matches(function.name);
}

// Addresses differ from run to run, so of results only errors count.
uint64_t CallPaths::Step::code() const {
  if (callee != nullptr) return callee->key_hash;
  const auto how = state == Call::State::untimed ? Call::State::returned : state;
  return static_cast<uint64_t>(how) << 12 | (is_kernel_error(result) ? -result : 0);
}

void CallPaths::add(std::span<const Call> calls) {
  if (calls.front().began_earlier) return;
  steps_.clear();
  open_.clear();
  uint64_t hash = 0;
  const auto take = [&](const Step& step) {
    hash = (std::rotl(hash, 7) ^ steps_.emplace_back(step).code()) * 0x9e3779b97f4a7c15;
  };
  bool is_whole = true;
  const auto end_down_to = [&](uint32_t depth) {
    for (; is_whole && open_.size() > depth; open_.pop_back()) {
      const Call& call = *open_.back();
      is_whole =
          call.state != Call::State::running && call.state != Call::State::cut && call.state != Call::State::goes_on;
      if (is_whole || call.state == Call::State::running)
        take({nullptr, call.result.value_or(0), call.result.has_value(), call.state});
    }
  };
  uint32_t skipped_below = UINT32_MAX;
  for (const Call& call : calls) {
    if (call.depth > skipped_below) continue;
    const auto& function = static_cast<const RunFunction&>(*call.function);
    skipped_below = call.depth > 0 && (function.is_chance || function.has_chance_callees) ? call.depth : UINT32_MAX;
    if (call.depth > 0 && function.is_chance) continue;
    end_down_to(call.depth);
    if (!(is_whole &= steps_.size() < kMostStepsOfACall)) break;
    take({&function});
    open_.push_back(&call);
  }
  end_down_to(0);

  Root& root = roots_[calls.front().function->name];
  ++root.calls;
  if (const auto known = root.by_hash.find(hash); known != root.by_hash.end()) return void(++known->second->calls);
  if (kept_steps_ + steps_.size() > kMostSteps) return;
  kept_steps_ += steps_.size();
  root.by_hash[hash] = &root.paths.emplace_back(Path{steps_, hash, 1, is_whole});
  root.has_whole_path |= is_whole;
}

// Those that the other run never took, the most telling first: by an end that it never came to, and then by number.
// One that the capture has cut short tells something only if none was whole.
std::vector<const CallPaths::Path*> CallPaths::paths_beyond(const Root& root, const Root& other) {
  std::vector<const Path*> paths;
  for (const Path& path : root.paths) {
    if (!other.by_hash.contains(path.hash) && path.is_whole == root.has_whole_path) paths.push_back(&path);
  }
  std::set<uint64_t> other_ends;
  for (const Path& path : other.paths) other_ends.insert(path.steps.back().code());
  std::ranges::stable_sort(paths, std::greater(), [&](const Path* path) {
    return std::pair(!other_ends.contains(path->steps.back().code()), path->calls);
  });
  return paths;
}

Divergence::Turn CallPaths::turn_at(const Root& root, const Path& path, size_t step) {
  const Step& next = path.steps[step];
  Divergence::Turn turn{.calls = path.calls, .root_calls = root.calls};
  if (next.callee != nullptr) turn.callee = next.callee->shown_name;
  if (next.has_result) turn.result = next.result;
  turn.unfinished = Call{.state = next.state}.unfinished();
  return turn;
}

// Its `after` is of `root`.
std::optional<Divergence> CallPaths::part(const Root& root, const Root& other) {
  constexpr size_t kMostTried = 16;
  std::vector<const Path*> paths = paths_beyond(root, other);
  paths.resize(std::min(paths.size(), kMostTried));
  for (const Path* path : paths) {
    const Path* nearest = nullptr;
    size_t common = 0;
    for (const Path& candidate : other.paths) {
      if (candidate.is_whole != other.has_whole_path) continue;
      const size_t length =
          std::mismatch(path->steps.begin(), path->steps.end(), candidate.steps.begin(), candidate.steps.end(),
                        [](const Step& a, const Step& b) { return a.code() == b.code(); })
              .first -
          path->steps.begin();
      if (nearest != nullptr && std::pair(length, candidate.calls) <= std::pair(common, nearest->calls)) continue;
      nearest = &candidate;
      common = length;
    }
    if (nearest == nullptr || common == path->steps.size() || common == nearest->steps.size()) continue;
    const auto is_running = [&](const Path& one) { return one.steps[common].state == Call::State::running; };
    // Where both captures have ended within the call, it is chance which has got further.
    if (!path->is_whole && !nearest->is_whole && (is_running(*path) || is_running(*nearest))) continue;

    Divergence found{.before = turn_at(other, *nearest, common), .after = turn_at(root, *path, common)};
    for (const Step& step : std::span(path->steps).first(common)) {
      found.last_common = step.callee != nullptr ? "" : found.chain.back();
      step.callee != nullptr ? found.chain.push_back(step.callee->shown_name) : found.chain.pop_back();
    }
    return found;
  }
  return std::nullopt;
}

std::vector<Divergence> CallPaths::divergences(const CallPaths& before, const CallPaths& after) {
  std::vector<Divergence> all;
  for (const auto& [name, later] : after.roots_) {
    const auto earlier = before.roots_.find(name);
    if (earlier == before.roots_.end()) continue;
    if (auto found = part(later, earlier->second)) {
      all.push_back(std::move(*found));
    } else if ((found = part(earlier->second, later))) {
      std::swap(found->before, found->after);
      all.push_back(std::move(*found));
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const Divergence& one) { return one.after.calls; });
  return all;
}

}  // namespace zond
