#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"

namespace zond::share {

// What root has approved.
struct Definition {
  static constexpr uint8_t kType = 1;

  std::string name;
  std::string group;
  uint32_t gid = 0;
  std::vector<std::string> probes;
  std::vector<std::string> target_options;  // --on and its kin
  std::string directory;                    // with `search_path`, what the probes' binaries were found by
  std::string search_path;
  bool allows_stacks = false;
  bool has_user_probes = false;

  void members(auto& visit) {
    visit(name, group, gid, probes, target_options, directory, search_path, allows_stacks, has_user_probes);
  }
};

// Throws UsageError unless it is fit to be a file's name.
void check_name(const std::string& name);

std::string socket_path(const std::string& name);
void make_socket_folder();

// These throw Error: if the name is taken, and if it is not.
void save_definition(const Definition& definition);
Definition load_definition(const std::string& name);

std::vector<std::string> share_names();

// A share's service, and each capture that it runs, keeps this lock. Closed if another process has it.
Fd try_lock_share(const std::string& name);

// The definition, the socket, and their folders if those are then empty.
void remove_share_files(const std::string& name);

}  // namespace zond::share
