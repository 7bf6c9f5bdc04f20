#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/file.h"
#include "symbols/file_source.h"

namespace zond {

class Agent;

// A child process with an agent at its far end.
struct AgentProcess {
  pid_t pid = 0;
  Fd to_agent;
  Fd from_agent;
  Fd errors;             // the stderr of a link to another machine
  std::string received;  // what has already been read of from_agent
};

// These return the child's status. The second is for a link whose work is done: it gets a moment, and then signals.
int wait_for_exit(pid_t child);
int end_link(pid_t child);

// A way to start an agent on some machine.
class Transport {
 public:
  virtual ~Transport() = default;

  // Throws Error.
  virtual AgentProcess start() = 0;

  // Whether zond itself runs on the target.
  virtual bool is_local() const = 0;

  // Where zond itself can read the target's /proc/kallsyms, while the agent does other work. Empty if it cannot.
  virtual std::string own_kallsyms_path() const { return {}; }

  // The target as the user named it; empty for this machine.
  virtual std::string name() const { return {}; }

  // The target's binaries and debug files, and what /proc says of its processes.
  std::shared_ptr<FileSource> files(Agent& agent) const;
  void set_sysroot(std::string folder) { sysroot_ = std::move(folder); }

 private:
  std::string sysroot_;
};

class LocalTransport : public Transport {
 public:
  // Without a path, zond-agent is looked for beside the running program.
  explicit LocalTransport(std::string agent_path = {}) : agent_path_(std::move(agent_path)) {}

  AgentProcess start() override;
  bool is_local() const override { return true; }
  std::string own_kallsyms_path() const override { return "/proc/kallsyms"; }

 private:
  std::string agent_path_;
};

}  // namespace zond
