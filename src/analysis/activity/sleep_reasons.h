#pragma once

#include "analysis/activity/function_stacks.h"

namespace zond {

struct SleepReason {
  std::string_view name;    // "lock"; empty if the stack does not tell
  std::string_view phrase;  // "on a lock"
};

SleepReason reason_for_sleep(const TaskPlace& place);

}  // namespace zond
