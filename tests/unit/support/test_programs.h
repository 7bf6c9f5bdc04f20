#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/strings.h"
#include "symbols/file_source.h"
#include "unit/support/test_data.h"

namespace zond {

// One of the programs of tests/programs, which are built beside the tests.
inline std::string test_program(std::string_view name) {
  const std::string self = LocalFiles().read_link("/proc/self/exe").value_or("");
  return self.substr(0, self.rfind('/')) + "/programs/" + std::string(name);
}

// The number of the line of sample.c that has this word.
inline int sample_line(std::string_view word) {
  const std::string text = read_file(source_path("tests/programs/sample.c"));
  return 1 + static_cast<int>(std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(text.find(word)), '\n'));
}

}  // namespace zond
