#pragma once

#include <string>
#include <vector>

#include "wire/messages.h"

namespace zond::agent {

constexpr const char* kStateDirectory = "/run/zond";

// Creates kStateDirectory if need be. Returns errno.
int make_state_directory();

struct TracefsMount {
  std::string path;  // empty for a mount that only this process can see
  int error = 0;
};

// Makes tracefs the working directory, so that relative paths are in it from then on.
TracefsMount enter_tracefs();

// The paths that exist for a pattern such as "instances/*/current_tracer". Only `*` is special.
std::vector<std::string> expand_path(const std::string& pattern);

wire::Answers answer(const wire::Query& query);

// The last entry of the kernel's error_log: its message, the command and the caret.
std::string last_logged_error();

}  // namespace zond::agent
