#pragma once

#include "guest/support/source_test.h"

namespace zond {

// For tests of the programs in tests/programs/timing.
class TimingTest : public SourceTest {
 protected:
  static std::string timing(const std::string& name) { return program("timing/" + name); }

  // Both stacks of a row, innermost first, with a space around each function.
  static std::string frames(const Json& row) {
    return " " + join(row["stack"].get<Words>() + row.value("user_stack", Words()), " ") + " ";
  }

  // The sum of one key over the `stack` rows that have these functions in a row, and that state if one is given.
  static double sum(const Outcome& outcome, const std::string& key, const std::string& functions,
                    const std::string& state = "") {
    double total = 0;
    for (const Json& row : outcome.rows("stack")) {
      if ((functions.empty() || contains(frames(row), " " + functions + " ")) &&
          (state.empty() || row["state"] == state))
        total += row[key].get<double>();
    }
    return total;
  }
};

}  // namespace zond
