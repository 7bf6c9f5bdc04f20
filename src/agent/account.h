#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace zond::agent {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home;
};

// By name or number, from /etc/passwd and /etc/group: a static program cannot load the C library's other sources.
// A number that is not listed stands for itself. Throws Error.
Account find_account(const std::string& user);

}  // namespace zond::agent
