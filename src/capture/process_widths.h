#pragma once

#include "target/agent.h"

namespace zond {

wire::FileQuery process_widths_query();

// The text of kProcessWidthsAttachment, from the answers to that query.
std::string list_process_widths(Agent& agent, const Files& files);

}  // namespace zond
