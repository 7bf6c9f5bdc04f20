#pragma once

#include <map>
#include <memory>
#include <optional>

#include "ui/child.h"
#include "ui/settings.h"

namespace zond {

// What a target can do and what can be probed on it, as `doctor` and `list` say. Each answer is JSON.
class TargetCatalog {
 public:
  TargetCatalog(std::string program, UiTarget target) : program_(std::move(program)), target_(std::move(target)) {}

  const UiTarget& target() const { return target_; }

  // Connects anew, and forgets what it has listed.
  std::string check();

  // The best matches among the kernel's functions and tracepoints or, after "BINARY:", among that one's symbols.
  std::string search(const std::string& text);

  std::string fields(const std::string& probe);

 private:
  struct Listing {
    std::mutex mutex;
    std::optional<std::vector<std::string>> probes;
  };

  Child::Outcome run(std::vector<std::string> arguments) const;
  std::shared_ptr<Listing> listing(const std::string& pattern);

  std::string program_;
  UiTarget target_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Listing>> listings_;
};

}  // namespace zond
