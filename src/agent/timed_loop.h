#pragma once

#include "wire/timed_loop.h"

namespace zond::agent {

wire::LoopTime time_loop(const wire::TimeLoop& request);

}  // namespace zond::agent
