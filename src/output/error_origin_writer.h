#pragma once

#include <vector>

#include "analysis/why/error_origins.h"
#include "output/output.h"

namespace zond {

void write_error_origins(Output& output, const std::vector<ErrorOrigin>& origins);

}  // namespace zond
