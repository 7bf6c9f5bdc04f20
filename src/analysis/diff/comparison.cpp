#include "analysis/diff/comparison.h"

#include <cmath>

namespace zond {
namespace {

using Scaling = DiffQuestion::Scaling;

double sum_of(const Run& run, const auto& quantity) {
  double sum = 0;
  for (const auto& [key, function] : run.functions) sum += static_cast<double>(std::invoke(quantity, function));
  return sum;
}

bool are_samples(const Run& run) { return run.kind == Run::Kind::profile && run.measure.hit == "sample"; }

// How many hits of the first run one of the second stands for, which differs for samples at different rates.
double weight_of_hits(const Run& before, const Run& after) {
  if (!are_samples(before)) return 1;
  const auto period_of = [](const Run& run) {
    return sum_of(run, &RunFunction::self) / sum_of(run, &RunFunction::own_hits);
  };
  return period_of(after) / period_of(before);
}

std::vector<Change> pair_by_name(const Run& before, const Run& after) {
  std::vector<Change> changes;
  for (const auto& [key, function] : before.functions) {
    const auto later = after.functions.find(key);
    changes.push_back({&function, later != after.functions.end() ? &later->second : nullptr});
  }
  for (const auto& [key, function] : after.functions) {
    if (!before.functions.contains(key)) changes.push_back({nullptr, &function});
  }
  return changes;
}

// A run that is longer because it is slower has done no more than the other. A name votes for the view that
// its two counts are nearer to, unless they are so few that they fit both.
bool has_done_same_work(const std::vector<Change>& changes, double factor, double weight) {
  int votes = 0;
  for (const Change& change : changes) {
    if (change.before == nullptr || change.after == nullptr) continue;
    const auto differ = [&](double scale) {
      return counts_differ(change.before->own_hits, change.after->own_hits, scale);
    };
    const double ratio =
        static_cast<double>(change.before->own_hits) / (weight * static_cast<double>(change.after->own_hits));
    if (differ(weight * factor) || differ(weight))
      votes += std::abs(std::log(ratio)) < std::abs(std::log(ratio / factor)) ? 1 : -1;
  }
  return votes > 0;
}

Scale choose_scale(const Run& before, const Run& after, const std::vector<Change>& changes, Scaling scaling) {
  using Why = Scale::Why;
  constexpr double kEqualLengths = 1.05;
  if (scaling == Scaling::never) return {Why::asked};
  const bool is_automatic = scaling == Scaling::automatic;
  if (is_automatic && before.is_of_command && after.is_of_command) return {Why::whole_commands};

  double earlier_roots = 0;
  double later_roots = 0;
  for (const Change& change : changes) {
    if (change.before == nullptr || change.after == nullptr || change.before->root_hits == 0 ||
        change.after->root_hits == 0)
      continue;
    earlier_roots += static_cast<double>(change.before->root_hits);
    later_roots += static_cast<double>(change.after->root_hits);
  }
  if (before.kind == Run::Kind::graph && after.kind == Run::Kind::graph && later_roots > 0)
    return earlier_roots == later_roots ? Scale{Why::same_work}
                                        : Scale{Why::by_root_calls, earlier_roots / later_roots};

  if (before.length_ns.value_or(0) == 0 || after.length_ns.value_or(0) == 0) return {Why::unknown_length};
  const double factor = static_cast<double>(*before.length_ns) / static_cast<double>(*after.length_ns);
  if (is_automatic && factor < kEqualLengths && 1 / factor < kEqualLengths) return {Why::equal};
  if (is_automatic && has_done_same_work(changes, factor, weight_of_hits(before, after))) return {Why::same_work};
  return {Why::by_length, factor};
}

// A machine's speed differs from run to run, for all functions at once.
double drift_of(const std::vector<Change>& changes) {
  constexpr uint64_t kLeastCalls = 8;
  std::vector<double> ratios;
  for (const Change& change : changes) {
    if (change.before == nullptr || change.after == nullptr ||
        std::min(change.before->hits, change.after->hits) < kLeastCalls)
      continue;
    const double earlier = change.before->typical_cost().mean;
    const double later = change.after->typical_cost().mean;
    if (earlier > 0 && later > 0) ratios.push_back(later / earlier);
  }
  if (ratios.size() < 3) return 1;
  std::ranges::sort(ratios);
  const size_t quarter = (ratios.size() - 1) / 4;
  return std::clamp(1.0, ratios[quarter], ratios[ratios.size() - 1 - quarter]);
}

class Judge {
 public:
  Judge(const Run& before, const Run& after, double factor, double drift)
      : are_samples_(are_samples(before)),
        drift_(drift),
        factor_(factor),
        hit_factor_(factor * weight_of_hits(before, after)),
        whole_cost_(std::max(sum_of(before, &RunFunction::cost), factor * sum_of(after, &RunFunction::cost))),
        whole_hits_(
            std::max(sum_of(before, &RunFunction::own_hits), hit_factor_ * sum_of(after, &RunFunction::own_hits))) {}

  void weigh(Change& change) const {
    const RunFunction none;
    const RunFunction& before = change.before != nullptr ? *change.before : none;
    const RunFunction& after = change.after != nullptr ? *change.after : none;
    const auto earlier_hits = static_cast<double>(before.own_hits);
    const double later_hits = hit_factor_ * static_cast<double>(after.own_hits);
    change.hits = later_hits - earlier_hits;
    const bool are_hits_other = counts_differ(before.own_hits, after.own_hits, hit_factor_);
    const bool is_timed = (change.before == nullptr || before.is_timed) && (change.after == nullptr || after.is_timed);
    if (!is_timed) {
      change.is_significant = are_hits_other && is_large_enough(earlier_hits, later_hits, whole_hits_);
      return;
    }

    // Where one side knows only whole durations, those are compared.
    const bool by_total = before.lacks_self || after.lacks_self;
    const auto earlier = static_cast<double>(by_total ? before.total : before.self);
    const double later = factor_ * static_cast<double>(by_total ? after.total : after.self);
    change.cost = later - earlier;
    const auto explains_it = [&](double from, double to) {
      return is_large_enough(from, to, whole_cost_) && (to > from) == (later > earlier);
    };
    const auto is_each_call_other = [&](Estimate first, const Estimate& second) {
      if ((drift_ > 1) == (second.mean > first.mean)) first.mean *= drift_;
      const double hits = std::min(earlier_hits, later_hits);
      return !are_samples_ && means_differ(first, second) && explains_it(hits * first.mean, hits * second.mean);
    };
    const double usual = std::max(before.mean_cost().mean, after.mean_cost().mean * factor_ / hit_factor_);
    change.is_significant = is_large_enough(earlier, later, whole_cost_) &&
                            ((are_hits_other && explains_it(earlier_hits * usual, later_hits * usual)) ||
                             is_each_call_other(before.mean_cost(), after.mean_cost()) ||
                             is_each_call_other(before.typical_cost(), after.typical_cost()));
  }

 private:
  bool are_samples_;  // which differ only in their number
  double drift_;
  double factor_;
  double hit_factor_;
  double whole_cost_;
  double whole_hits_;
};

}  // namespace

std::optional<RunComparison> compare(const Run& before, const Run& after, Scaling scaling) {
  const bool has_profile = before.kind == Run::Kind::profile || after.kind == Run::Kind::profile;
  if (has_profile && (before.kind != after.kind || before.measure.quantity != after.measure.quantity))
    return std::nullopt;
  std::vector<Change> changes = pair_by_name(before, after);
  if (changes.size() == before.functions.size() + after.functions.size()) return std::nullopt;

  const Scale scale = choose_scale(before, after, changes, scaling);
  const double drift = drift_of(changes);
  const Judge judge(before, after, scale.factor, drift);
  for (Change& change : changes) judge.weigh(change);
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return std::pair(std::abs(change.cost), std::abs(change.hits));
  });
  return RunComparison{
      before, after, scale, drift, std::move(changes), CallPaths::divergences(before.paths, after.paths)};
}

}  // namespace zond
