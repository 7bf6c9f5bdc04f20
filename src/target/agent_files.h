#pragma once

#include <string>

namespace zond {

// Where this build keeps its agents: ordinary/ beside the program, and one_file/ inside it.

// The program that is this machine's agent when it is started as "zond-agent". Throws Error.
std::string local_agent_path();

// A static agent for "x86-64", "arm64" or "armhf". Empty if the build has none.
std::string read_agent(const std::string& architecture);

}  // namespace zond
