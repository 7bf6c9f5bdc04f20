#pragma once

#include "base/file.h"
#include "share/definition.h"

namespace zond::share {

// Listens on a socket that only the share's group can open, and runs the approved capture for each member who asks.
class Service {
 public:
  static constexpr size_t kMostMembers = 8;

  // It is listening from here on. Throws Error if another is.
  explicit Service(Definition definition);

  // Until SIGTERM, or until root asks it to end.
  void run();

  // The same in a process of its own, which has nothing to do with this one's terminal.
  void run_in_background();

 private:
  Definition definition_;
  Fd lock_;
  Fd listener_;
};

}  // namespace zond::share
