#include "guest/support/call_trees.h"

namespace zond {

Words trees_of(const Outcome& outcome) {
  Words trees;
  int depth = 0;
  for (const Json& call : outcome.rows("call")) {
    const int next = call["depth"];
    for (; depth > next; --depth) trees.back() += ')';
    if (next == 0) trees.emplace_back();
    trees.back() += next == 0 ? "" : next > depth ? "(" : " ";
    trees.back() += call["name"].get<std::string>();
    if (call["duration_ns"].is_null())
      trees.back() += call.contains("unfinished") ? "!" + call["unfinished"].get<std::string>() : "?";
    depth = next;
  }
  if (!trees.empty()) trees.back().append(depth, ')');
  return trees;
}

std::string tree_of_handle(const std::string& converter) {
  return "handle(parse(token " + converter + " token) fib(fib(fib fib) fib) reply(flush(getppid)))";
}

}  // namespace zond
