#pragma once

namespace zond::agent {

constexpr const char* kProgramName = "zond-agent";

// All of zond-agent. Returns its exit status.
int run_program(int argc, char** argv);

}  // namespace zond::agent
