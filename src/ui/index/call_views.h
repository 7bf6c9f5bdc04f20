#pragma once

#include <unordered_set>

#include "analysis/calls/flame.h"
#include "base/json_writer.h"
#include "ui/index/pass.h"
#include "ui/parameters.h"

namespace zond {

// `graph --summary`, `profile`, or the hits' stacks, as a flame graph, a tree and a table of functions.
class CallViews {
 public:
  explicit CallViews(const std::shared_ptr<Pass>& pass);

  std::string flame_json(const Parameters& query) const;
  std::string tree_json(const Parameters& query) const;
  std::string functions_json(const Parameters& query) const;

  // The callers and the callees of the function that is `chosen`.
  std::string neighbours_json(const Parameters& query) const;

 private:
  void keep(Flame flame);
  void write_node(JsonWriter& json, size_t at) const;
  void write_measure(JsonWriter& json) const;
  size_t root_of(const Parameters& query) const;
  uint64_t width_matching(std::string_view text) const;

  Flame flame_;
  std::unordered_set<std::string> names_;  // of its nodes
  std::vector<uint32_t> path_ids_;         // of those, the same in every reading of a growing recording
  std::vector<FunctionRow> functions_;     // of a profile
};

}  // namespace zond
