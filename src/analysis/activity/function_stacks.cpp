#include "analysis/activity/function_stacks.h"

#include "base/strings.h"
#include "decode/stack_record.h"

namespace zond {

const FunctionStack StackRef::kEmpty;

std::vector<std::string> StackRef::names() const {
  return each_of(functions(), [](const StackFunction* function) { return function->name; });
}

StackFunction FunctionStacks::function_of(const Frame& frame) const {
  if (const UserFrame* user = frame.user.get()) {
    if (!user->function.empty()) return {user->function, user->object};
    return {user->object.empty() ? "[unknown]" : user->label, user->object};
  }
  const KernelSymbol* symbol = symbols_.find(frame.address);
  if (symbol == nullptr) return {"[unknown]", std::string(StackFunction::kKernel)};
  return {std::string(without_clone_suffix(symbol->name)),
          std::string(symbol->module.empty() ? StackFunction::kKernel : symbol->module)};
}

const FunctionStack& FunctionStacks::intern(const std::vector<const StackFunction*>& functions) {
  const auto [known, is_new] = stacks_.try_emplace(functions);
  FunctionStack& stack = known->second;
  if (!is_new) return stack;
  stack.functions = functions;
  stack.serial = functions.empty() ? 0 : stacks_.size();
  const auto is_tracer = [](const StackFunction* function) {
    return is_tracing_code(function->name) || contains(function->name, "trace_syscall_") ||
           function->name.starts_with("syscall_trace_");
  };
  // All that the kernel does at a probe in a program is to record it.
  const bool is_of_uprobe = !functions.empty() && contains(functions.front()->name, "probe_") &&
                            includes(each_of(functions, &StackFunction::name), "uprobe_notify_resume");
  const auto rest = is_of_uprobe ? functions.end() : std::ranges::find_if_not(functions, is_tracer);
  if (rest != functions.begin()) stack.without_tracer = &intern({rest, functions.end()});
  return stack;
}

StackRef FunctionStacks::stack_of(StackId stack) {
  if (frames_of(stack).empty()) return {};
  if (const auto known = recent_.find(stack); known != recent_.end()) return known->second.second;
  if (recent_bytes_ > StackTable::kUsualBytes / 2) {
    recent_.clear();
    recent_bytes_ = 0;
  }

  const auto kept = [&](const Frame& frame) { return &*functions_.insert(function_of(frame)).first; };
  recent_bytes_ += stack->bytes;
  return (recent_[stack] = {hold(stack), StackRef(intern(each_of(stack->frames, kept)))}).second;
}

std::string_view FunctionStacks::keep(std::string_view name) {
  const auto known = names_.find(name);
  return known != names_.end() ? *known : *names_.emplace(name).first;
}

}  // namespace zond
