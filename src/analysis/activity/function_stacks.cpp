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

StackRef FunctionStacks::stack_of(StackId stack) {
  if (frames_of(stack).empty()) return {};
  if (const auto known = recent_.find(stack); known != recent_.end()) return known->second.second;
  if (recent_bytes_ > StackTable::kUsualBytes / 2) {
    recent_.clear();
    recent_bytes_ = 0;
  }

  std::vector<const StackFunction*> functions;
  for (const Frame& frame : stack->frames) {
    StackFunction function = function_of(frame);
    if (functions.empty() && !frame.user && is_tracing_code(function.name)) continue;
    functions.push_back(&*functions_.insert(std::move(function)).first);
  }
  const auto [kept, is_new] = stacks_.try_emplace(functions);
  if (is_new) kept->second = {std::move(functions), stacks_.size()};
  recent_bytes_ += stack->bytes;
  return (recent_[stack] = {hold(stack), StackRef(kept->second)}).second;
}

std::string_view FunctionStacks::keep(std::string_view name) {
  const auto known = names_.find(name);
  return known != names_.end() ? *known : *names_.emplace(name).first;
}

}  // namespace zond
