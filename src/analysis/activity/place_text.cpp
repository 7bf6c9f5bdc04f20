#include "analysis/activity/place_text.h"

#include "analysis/activity/sleep_reasons.h"
#include "base/strings.h"

namespace zond {
namespace {

using Functions = std::span<const StackFunction* const>;

bool is_of_c_library(const StackFunction* function) {
  const std::string& object = function->object;
  return object.starts_with("libc.so") || object.starts_with("libc-") || object.starts_with("libpthread") ||
         object.starts_with("ld-musl") || contains(object, "vdso");
}

bool is_scheduler(const StackFunction* function) { return contains(function->name, "schedule"); }

bool is_waking(const StackFunction* function) {
  return contains(function->name, "wake") || contains(function->name, "ttwu") || function->name.starts_with("complete");
}

Functions after_leading(Functions functions, bool (*is_skipped)(const StackFunction*)) {
  return {std::ranges::find_if_not(functions, is_skipped), functions.end()};
}

std::string brief_chain(Functions functions, std::string_view root) {
  constexpr size_t kUsualLength = 4;
  constexpr size_t kLongest = 6;
  const size_t to_root = std::ranges::find(functions, root, &StackFunction::name) - functions.begin() + 1;
  const bool reaches_root = to_root <= std::min(functions.size(), kLongest);
  std::vector<std::string_view> names;
  for (const StackFunction* function :
       functions.first(reaches_root ? to_root : std::min(functions.size(), kUsualLength))) {
    names.emplace_back(function->name);
    if (function->name == "main") break;
  }
  return join(names, " <- ");
}

}  // namespace

std::string_view function_of_probe(std::string_view name) {
  if (const size_t colon = name.find(':'); colon != name.npos) name.remove_prefix(colon + 1);
  return name.ends_with(')') ? name.substr(0, name.rfind('(')) : name;
}

std::string brief_user_stack(StackRef stack, std::string_view root) {
  Functions functions = stack.functions();
  const size_t in_library = functions.size() - after_leading(functions, is_of_c_library).size();
  if (in_library > 0 && in_library < functions.size()) functions = functions.subspan(in_library - 1);
  // What starts a thread is the same everywhere.
  while (functions.size() > 1 && is_of_c_library(functions.back())) functions = functions.first(functions.size() - 1);
  // A system call's wrapper alone would tell nothing.
  return brief_chain(functions, in_library > 0 && functions.front()->name == root ? "" : root);
}

std::string describe_doing(TimeState state, const TaskPlace& place, std::string_view root) {
  const bool is_running = state == TimeState::cpu;
  const std::string reason(state == TimeState::sleep ? reason_for_sleep(place).phrase : "");
  const Functions kernel =
      is_running ? place.kernel.functions() : after_leading(place.kernel.functions(), is_scheduler);
  const bool is_about_kernel =
      place.user.empty() || std::ranges::find(kernel, root, &StackFunction::name) != kernel.end();
  std::string where = is_about_kernel ? brief_chain(kernel, root) : brief_user_stack(place.user, root);
  if (!is_about_kernel && !kernel.empty() && reason.empty() && state != TimeState::runqueue)
    where = kernel.front()->name + " (kernel) <- " + where;

  const std::string doing = is_running ? "running" : state == TimeState::sleep ? "asleep" : "waiting for a CPU";
  if (reason.empty()) return where.empty() ? doing : doing + " in " + where;
  return doing + " " + reason + (where.empty() ? "" : ", in " + where);
}

std::string describe_actor(const Actor& actor) {
  if (actor.comm != Actor::kInterrupt)
    return std::string(actor.comm) + (actor.tid != 0 ? "-" + std::to_string(actor.tid) : "");
  const Functions handlers = after_leading(actor.stack.functions(), is_waking);
  return handlers.empty() ? "an interrupt" : "an interrupt, in " + handlers.front()->name;
}

}  // namespace zond
