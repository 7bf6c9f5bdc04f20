#pragma once

#include <string_view>

#include "base/strings.h"

namespace zond {

// Whether a thread makes that system call to wait until there is work, so that its time is no delay.
inline bool is_idle_call(std::string_view name) {
  static const auto kNames = split_words(
      "futex futex_wait futex_waitv poll ppoll select _newselect pselect6 epoll_wait epoll_pwait epoll_pwait2 "
      "nanosleep "
      "clock_nanosleep pause rt_sigsuspend sigsuspend rt_sigtimedwait wait4 waitid waitpid restart_syscall");
  return includes(kNames, name.substr(0, name.find("_time64")));
}

}  // namespace zond
