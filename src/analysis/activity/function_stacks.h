#pragma once

#include <map>
#include <set>

#include "decode/trace_info.h"

namespace zond {

struct StackFunction {
  static constexpr std::string_view kKernel = "kernel";

  std::string name;
  std::string object;  // "libc.so.6", kKernel or a module; empty for a frame that is only a remark

  auto operator<=>(const StackFunction&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

// A stack without its offsets and lines, so that all the samples of one path of calls share it.
struct FunctionStack {
  std::vector<const StackFunction*> functions;  // innermost first
  size_t serial = 0;
  const FunctionStack* without_tracer = this;
};

// Cheap to copy and to compare. The order is that of first sight, so it is the same in every reading of a trace.
class StackRef {
 public:
  StackRef() = default;
  explicit StackRef(const FunctionStack& stack) : stack_(&stack) {}

  std::span<const StackFunction* const> functions() const { return stack_->functions; }
  std::vector<std::string> names() const;
  // For the kernel stack of an event: without the code that is there only to record it.
  StackRef without_tracer() const { return StackRef(*stack_->without_tracer); }

  size_t serial() const { return stack_->serial; }
  bool empty() const { return stack_->functions.empty(); }
  bool is_cut_short() const { return !empty() && stack_->functions.back()->name == kCutShortFrame; }

  auto operator<=>(const StackRef& other) const { return stack_->serial <=> other.stack_->serial; }
  bool operator==(const StackRef& other) const { return serial() == other.serial(); }

 private:
  static const FunctionStack kEmpty;

  const FunctionStack* stack_ = &kEmpty;
};

// Where a task is.
struct TaskPlace {
  StackRef kernel;
  StackRef user;

  auto operator<=>(const TaskPlace&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

// Keeps each function, stack and name once. What it returns lives as long as it does.
class FunctionStacks {
 public:
  explicit FunctionStacks(const KernelSymbols& symbols) : symbols_(symbols) {}
  FunctionStacks(const FunctionStacks&) = delete;

  StackRef stack_of(StackId stack);
  std::string_view keep(std::string_view name);

 private:
  StackFunction function_of(const Frame& frame) const;
  const FunctionStack& intern(const std::vector<const StackFunction*>& functions);

  const KernelSymbols& symbols_;
  std::set<StackFunction> functions_;
  std::map<std::vector<const StackFunction*>, FunctionStack> stacks_;
  std::set<std::string, std::less<>> names_;
  std::unordered_map<StackId, std::pair<HeldStack, StackRef>> recent_;
  size_t recent_bytes_ = 0;
};

}  // namespace zond
