#include "analysis/measure.h"

#include "base/strings.h"
#include "base/units.h"

namespace zond {

std::string Measure::describe(uint64_t amount) const {
  if (is_time) return describe_duration(amount);
  return quantity.empty() ? count_of(amount, hit) : std::to_string(amount) + " " + quantity;
}

}  // namespace zond
