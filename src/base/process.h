#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace zond {

// What is not set here, the child inherits.
struct ProcessOptions {
  static constexpr int kInherited = -1;
  static constexpr int kDevNull = -2;

  std::string path;  // if empty, the first argument is looked for in $PATH
  std::vector<std::string> arguments;
  std::optional<std::vector<std::string>> environment;
  std::string directory;
  int input = kInherited;
  int output = kInherited;
  int errors = kInherited;
  bool closes_other_files = false;
  bool has_own_session = false;  // so it has no terminal, and gets no Ctrl-C
  int ignored_signal = 0;
  int restored_signal = 0;      // to its default, in case this process ignores it
  int parent_death_signal = 0;  // It comes when the thread that started the child ends.
};

struct StartedProcess {
  pid_t pid = -1;  // stays so if not even a process could be made
  int error = 0;   // errno if the program does not run, and then there is nothing to wait for
};

// Any thread may call it.
StartedProcess start_process(const ProcessOptions& options);

// Returns the child's status, as waitpid gives it.
int wait_for_exit(pid_t child);

}  // namespace zond
