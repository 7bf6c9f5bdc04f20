#include "guest/support/placement.h"

#include <algorithm>

#include "base/error.h"

namespace zond {

std::optional<std::string> Placement::require(const std::vector<Need>& needs) {
  if (is_placed_) throw Error("REQUIRES must come first, or the test may be left to a kernel that cannot run it");
  for (const Need& need : needs) {
    if (kernel_has(need.feature) != need.is_wanted) {
      return std::string("it needs a kernel ") + (need.is_wanted ? "with " : "without ") +
             std::string(name_of(need.feature));
    }
    needs_.push_back(need);
  }
  return {};
}

template <typename IsAlike>
std::optional<std::string> Placement::leave_to_newest(IsAlike is_alike) {
  is_placed_ = true;
  for (const GuestKernel* other : kernels_of_this_run()) {
    if (other == &this_kernel()) break;
    const auto is_met = [&](const Need& need) { return other->features.contains(need.feature) == need.is_wanted; };
    if (is_alike(*other) && std::ranges::all_of(needs_, is_met))
      return "it runs on " + other->name + ", to the same end";
  }
  return {};
}

std::optional<std::string> Placement::once_for_each_mix_of(const std::vector<Feature>& features) {
  return leave_to_newest([&](const GuestKernel& other) {
    return std::ranges::all_of(
        features, [&](Feature feature) { return other.features.contains(feature) == kernel_has(feature); });
  });
}

std::optional<std::string> Placement::once_for_each_series() {
  return leave_to_newest([](const GuestKernel& other) { return other.series == this_kernel().series; });
}

}  // namespace zond
