#pragma once

#include "base/error.h"
#include "target/transport.h"

namespace zond {

// A command that runs a shell on another machine, once `sh -c sh` is added to it.
struct Route {
  std::string name;  // as the user typed it
  std::vector<std::string> command;
  bool is_ssh = false;

  // These throw UsageError.
  static Route over_ssh(const std::string& host, const std::vector<std::string>& ssh_options);
  static Route via(const std::string& command);
};

// The agent could not be started. The stage is "connection", "login", "sudo", "architecture" or "agent".
class ConnectionError : public Error {
 public:
  ConnectionError(const char* stage, const std::string& message, std::string hint)
      : Error(message, std::move(hint)), stage_(stage) {}

  const char* stage() const { return stage_; }

 private:
  const char* stage_;
};

class RemoteTransport : public Transport {
 public:
  explicit RemoteTransport(Route route) : route_(std::move(route)) {}

  AgentProcess start() override;
  bool is_local() const override { return false; }
  std::string name() const override { return route_.name; }
  std::vector<Check> stages_passed() const override { return stages_passed_; }

 private:
  Route route_;
  std::vector<Check> stages_passed_;
};

}  // namespace zond
