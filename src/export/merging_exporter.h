#pragma once

#include "analysis/calls/flame.h"
#include "export/exporter.h"

namespace zond {

// For the formats that hold all stacks merged into one tree.
class MergingExporter : public Exporter, private TraceSink {
 public:
  explicit MergingExporter(const ExportContext& context) : context_(context), builder_(context.info) {}

  TraceSink& sink() override { return *this; }

  void finish(const TraceTotals& totals) override { write(builder_.flame(), totals); }

 protected:
  virtual void write(const Flame& flame, const TraceTotals& totals) = 0;

  // Visits each path that has a share of its own, outermost node first, and tells the user what the flame lacks.
  static void for_each_path(const Flame& flame,
                            const std::function<void(std::span<const FlameNode* const>, uint64_t own)>& visit);

  ExportContext context_;

 private:
  void on_hit(const Hit& hit) override { builder_.add(hit); }
  void on_tree(const CallTree& tree) override { builder_.add(tree); }
  void on_profile(const Profile& profile) override { builder_.add(profile); }

  FlameBuilder builder_;
};

}  // namespace zond
