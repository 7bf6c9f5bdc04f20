#include "probe/tracepoint_pattern.h"

#include "base/strings.h"

namespace zond {

std::optional<TracepointPattern> TracepointPattern::of(std::string_view where) {
  const bool is_certain = take_prefix(where, "tracepoint:");
  if (!contains(where, ":"))
    return is_certain ? std::optional<TracepointPattern>({Glob("*"), Glob(where), true}) : std::nullopt;
  const std::string_view system = take_until(where, ':');
  const bool is_other_kind = system == "kernel" || system == "syscall" || system == "usdt" || system == "watch" ||
                             contains(system, "/") || contains(where, ":");
  if (is_other_kind && !is_certain) return std::nullopt;
  return TracepointPattern{Glob(system), Glob(where), is_certain};
}

}  // namespace zond
