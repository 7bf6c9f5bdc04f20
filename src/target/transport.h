#pragma once

#include <sys/types.h>
#include <unistd.h>

#include "model/check.h"
#include "model/tid.h"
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

// For a link whose work is done: it gets a moment, and then signals. Returns its status.
int end_link(pid_t child);

// A way to start an agent on some machine.
class Transport {
 public:
  virtual ~Transport() = default;

  // Throws Error.
  virtual AgentProcess start() = 0;

  // Whether zond itself runs on the target.
  virtual bool is_local() const = 0;

  // Those that zond itself has on the target.
  virtual std::vector<Tid> own_tasks() const { return {}; }
  // Where zond itself can read the target's /proc/kallsyms, while the agent does other work. Empty if it cannot.
  virtual std::string own_kallsyms_path() const { return {}; }

  // The target as the user named it; empty for this machine.
  virtual std::string name() const { return {}; }

  // The stages that the last start() got through.
  virtual std::vector<Check> stages_passed() const { return {}; }

  // The target's binaries and debug files, and what /proc says of its processes.
  virtual std::shared_ptr<FileSource> files(Agent& agent) const;
  void set_sysroot(std::string folder) { sysroot_ = std::move(folder); }

 private:
  std::string sysroot_;
};

class LocalTransport : public Transport {
 public:
  // Without a path, it starts the agent of this build.
  explicit LocalTransport(std::string agent_path = {}) : agent_path_(std::move(agent_path)) {}

  AgentProcess start() override;
  bool is_local() const override { return true; }
  std::vector<Tid> own_tasks() const override { return {::getpid()}; }
  std::string own_kallsyms_path() const override { return "/proc/kallsyms"; }

 private:
  std::string agent_path_;
};

}  // namespace zond
