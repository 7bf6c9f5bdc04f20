#pragma once

#include <string>
#include <string_view>

namespace zond {

// The absolute path of a file of the checkout, such as "tests/data/kernels/6.1".
std::string source_path(std::string_view relative);

// The content of a file under tests/data.
std::string test_data(std::string_view relative);

}  // namespace zond
