#pragma once

#include <map>
#include <string>
#include <thread>

#include "target/kernel.h"
#include "target/transport.h"

namespace zond {

// The files of a kernel that scripts/guest/describe-kernel has described in tests/data/kernels, by their paths.
std::map<std::string, std::string> described_files(const std::string& name);

// A machine that has those files and no others. Its agent only answers what a dry run asks.
class DescribedTarget : public Transport {
 public:
  explicit DescribedTarget(const std::string& name) : files_(described_files(name)) {}

  AgentProcess start() override;
  bool is_local() const override { return true; }
  std::vector<Tid> own_tasks() const override { return {}; }
  std::shared_ptr<FileSource> files(Agent& agent) const override;

 private:
  void serve(int requests, int replies) const;

  std::map<std::string, std::string> files_;
  std::jthread agent_;
};

// That machine, surveyed. It has no sources.
Kernel described_kernel(const std::string& name);

}  // namespace zond
