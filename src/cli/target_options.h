#pragma once

#include <memory>

#include "cli/verb.h"
#include "target/transport.h"

namespace zond {

// Which machine a verb works on.
class TargetOptions {
 public:
  std::unique_ptr<Transport> transport() const { return std::make_unique<LocalTransport>(); }
};

}  // namespace zond
