#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/glob.h"

namespace zond {

// Which kernel functions a probe means: `vfs_read`, `icmp*`, `*:mod:ext4` or `kernel:MODULE:FUNCTION`.
class FunctionPattern {
 public:
  explicit FunctionPattern(std::string_view where);

  // A name also matches its compiler clones, but never a `.cold` part, which is not entered by a call.
  bool matches(std::string_view symbol, std::string_view module) const;

  bool is_exact() const { return !is_glob(name_.pattern()); }
  const std::string& name() const { return name_.pattern(); }
  std::string module() const { return module_ ? module_->pattern() : std::string(); }

 private:
  Glob name_;
  std::optional<Glob> module_;
};

// The kernel spells with '_' what a module's file may spell with '-'.
std::string module_name(std::string_view spelling);

}  // namespace zond
