#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/strings.h"
#include "unit/support/made_up_trace.h"

namespace zond {

// These run the real program: reading a recording needs no kernel.
class ProgramTest : public testing::Test {
 protected:
  // Its stdout and stderr, and its status unless that is 0.
  std::string zond(const std::string& arguments, const std::string& environment = "") const {
    const std::string self = output_of(fmt::format("readlink /proc/{}/exe", ::getpid()));
    return output_of(fmt::format("cd {}; {} {}/zond 2>&1 {} || echo status $?", folder.path(), environment,
                                 shell_quote(self.substr(0, self.rfind('/'))), arguments));
  }

  ScratchFolder folder;
};

}  // namespace zond
