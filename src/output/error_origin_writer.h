#pragma once

#include "analysis/why/error_origins.h"
#include "output/output.h"

namespace zond {

void write_error_origins(Output& output, const ErrorOrigins& found);

}  // namespace zond
