#pragma once

#include <string>
#include <vector>

#include "wire/messages.h"

namespace zond::agent {

class Link;

// For journals: /run/zond, or another private folder where /run cannot be written.
const std::string& state_directory();

// Creates it if need be. Returns errno.
int make_state_directory();

struct TracefsMount {
  std::string path;  // empty for a mount that only this process can see
  int error = 0;
};

// Makes tracefs the working directory, so that relative paths are in it from then on.
TracefsMount enter_tracefs();

// The paths that exist for a pattern such as "instances/*/current_tracer". Only `*` is special.
std::vector<std::string> expand_path(const std::string& pattern);

void answer(const wire::Query& query, Link& link);

// The last entry of the kernel's error_log: its message, the command and the caret.
std::string last_logged_error();

}  // namespace zond::agent
