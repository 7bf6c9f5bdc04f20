#pragma once

#include <map>

#include "model/totals.h"

namespace zond {

// What the kernel's function profiler has counted, from the tables that it prints.
class FunctionProfile {
 public:
  // Takes one row of a table, and says whether it was one.
  bool add_line(uint32_t cpu, std::string_view line);

  // Leaves what has been counted since `earlier`.
  void subtract(const FunctionProfile& earlier);

  // The kernel cuts names at 30 characters. Such a name is completed from `full_names` where just one fits.
  std::vector<Total> totals(const std::vector<std::string_view>& full_names = {}) const;

 private:
  std::map<std::pair<std::string, uint32_t>, Moments> by_name_and_cpu_;
  bool has_times_ = false;
};

}  // namespace zond
