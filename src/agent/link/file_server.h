#pragma once

#include <set>

#include "agent/link/link.h"
#include "wire/link_messages.h"

namespace zond::agent {

// Shows the target's own files to a zond on another machine.
class FileServer {
 public:
  void answer(const wire::Look& look, Link& link);

 private:
  std::set<uint64_t> stamps_that_zond_has_;
};

}  // namespace zond::agent
