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

// "net::send" for "./app:net::send". Text without a binary before it stays as it is.
std::string_view without_binary(std::string_view where);

// For a function of a program, by its name in the source. The pattern is a name or a glob, with or without its binary.
bool names_program_function(std::string_view pattern, std::string_view name);

// The kernel spells with '_' what a module's file may spell with '-'.
std::string module_name(std::string_view spelling);

}  // namespace zond
