#include "unit/support/test_data.h"

#include "base/file.h"

namespace zond {

std::string source_path(std::string_view relative) { return ZOND_SOURCE_DIR "/" + std::string(relative); }

std::string test_data(std::string_view relative) { return read_file(source_path("tests/data/") += relative); }

}  // namespace zond
