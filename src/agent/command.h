#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/file.h"
#include "wire/messages.h"

namespace zond::agent {

// What the user's command inherits from zond, which the agent has no use for itself.
struct CommandSurroundings {
  Fd input;
  Fd output;
  Fd errors;  // closed for the agent's own
  Fd directory;
  pid_t process_group = 0;
  std::string user;  // empty for the agent's own
};

// The user's command. It is forked first and waits, so that the filters can name it before it runs.
class Command {
 public:
  Command(const wire::Spawn& request, const CommandSurroundings& surroundings);

  pid_t pid() const { return pid_; }

  // Lets it exec, with that buffer's files for marks if there is one. Throws Error if the exec fails.
  void release(const std::optional<std::string>& marker_buffer);

  bool has_ended();

  // Asks it to end, and never forces it: it may have cleaning of its own to do.
  wire::CommandEnded end();

 private:
  bool ends_within(uint64_t ns);

  std::string name_;
  pid_t pid_ = 0;
  Fd gate_;
  Fd exec_error_;
  std::optional<int> status_;
};

// A process that is not our child, to see when it ends.
class WatchedTask {
 public:
  explicit WatchedTask(pid_t id);
  bool has_ended() const;

 private:
  pid_t id_;
  Fd pidfd_;
};

}  // namespace zond::agent
