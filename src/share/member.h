#pragma once

#include <string>
#include <vector>

namespace zond::share {

// Has the share's service run the verb (the first argument), prints what that prints, and returns its exit status.
int run_shared(const std::string& name, const std::vector<std::string>& arguments);

// For root: ends the share's service and its captures, and waits until they have cleaned up.
void stop_service(const std::string& name);

}  // namespace zond::share
