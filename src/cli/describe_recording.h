#pragma once

#include <string>

#include "output/output.h"

namespace zond {

// `report --info`. Returns the exit status.
int describe_recording(const std::string& path, Format format);

}  // namespace zond
