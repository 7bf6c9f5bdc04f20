#include "model/moments.h"

#include <algorithm>

namespace zond {
namespace {

double deviation_between(const Moments& a, const Moments& b) {
  if (a.count == 0 || b.count == 0) return 0;
  const double distance = a.mean() - b.mean();
  return distance * distance * static_cast<double>(a.count) * static_cast<double>(b.count) /
         static_cast<double>(a.count + b.count);
}

}  // namespace

void Moments::merge(const Moments& other) {
  squared_deviations += other.squared_deviations + deviation_between(*this, other);
  count += other.count;
  total += other.total;
}

void Moments::remove(const Moments& part) {
  count -= std::min(count, part.count);
  total -= std::min(total, part.total);
  squared_deviations = std::max(0.0, squared_deviations - part.squared_deviations - deviation_between(*this, part));
}

}  // namespace zond
