#pragma once

#include "wire/link_messages.h"

namespace zond::agent {

// Call it with tracefs as the working directory. `directory` is open on the one that the agent was started in.
wire::Surroundings describe_surroundings(int directory);

}  // namespace zond::agent
