#include "analysis/activity/profile.h"

#include <algorithm>
#include <utility>

#include "analysis/activity/place_text.h"

namespace zond {

std::vector<ProfileRow::Step> ProfileRow::path() const {
  std::vector<Step> steps;
  for (const StackRef stack : {place.user, place.kernel}) {
    const auto functions = stack.functions();
    std::for_each(functions.rbegin(), functions.rend(), [&](auto* function) {
      steps.push_back({function->name, function->object});
    });
  }
  if (!probe.empty() && (steps.empty() || steps.back().name != function_of_probe(probe))) steps.push_back({probe});
  if (state == TimeState::runqueue) steps.push_back({"[waiting for a CPU]"});
  if (steps.empty()) steps.push_back({state == TimeState::sleep ? "[asleep]" : "[running]"});
  return steps;
}

std::vector<FunctionRow> Profile::functions() const {
  struct Sums {
    ProfileSums self;
    ProfileSums total;
    const ProfileRow* last_row = nullptr;
  };
  std::map<ProfileRow::Step, Sums> by_function;
  for (const ProfileRow& row : rows) {
    const std::vector<ProfileRow::Step> path = row.path();
    by_function[path.back()].self += row;
    for (const ProfileRow::Step& step : path) {
      Sums& sums = by_function[step];
      if (std::exchange(sums.last_row, &row) != &row) sums.total += row;
    }
  }
  std::vector<FunctionRow> functions;
  for (const auto& [step, sums] : by_function) {
    if (step.name != kCutShortFrame || sums.self.hits > 0)
      functions.push_back({std::string(step.name), std::string(step.object), sums.self, sums.total});
  }
  std::ranges::stable_sort(functions, std::greater(),
                           [](const FunctionRow& row) { return std::pair(row.self.amount, row.total.amount); });
  return functions;
}

}  // namespace zond
