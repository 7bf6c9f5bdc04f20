#include "base/strings.h"
#include "base/unicode.h"
#include "export/exporter.h"
#include "export/flame_svg.h"
#include "output/diagnostics.h"

namespace zond {
namespace {

// The two formats that hold all stacks merged into one tree.
class MergingExporter : public Exporter, private TraceSink {
 public:
  explicit MergingExporter(const ExportContext& context) : context_(context), builder_(context.recording.info()) {}

  TraceSink& sink() override { return *this; }

  void finish(const TraceTotals& totals) override { write(builder_.flame(), totals); }

 protected:
  virtual void write(const Flame& flame, const TraceTotals& totals) = 0;

  ExportContext context_;

 private:
  void on_hit(const Hit& hit) override { builder_.add(hit); }
  void on_tree(const CallTree& tree) override { builder_.add(tree); }

  FlameBuilder builder_;
};

class FoldedExporter final : public MergingExporter {
  using MergingExporter::MergingExporter;

  void write(const Flame& flame, const TraceTotals& /*totals*/) override {
    std::string path;
    std::vector<size_t> path_sizes = {0};  // by depth
    for (size_t i = 0; i < flame.nodes.size(); ++i) {
      const FlameNode& node = flame.nodes[i];
      std::string name = plain_text(node.name);
      std::ranges::replace(name, ';', ':');
      path.resize(path_sizes[node.depth]);
      path += node.depth == 0 ? name : ";" + name;
      path_sizes.resize(node.depth + 1);
      path_sizes.push_back(path.size());

      uint64_t own = node.width;
      for (size_t callee = i + 1; callee < node.end; callee = flame.nodes[callee].end) own -= flame.nodes[callee].width;
      if (own > 0) context_.output.text().put(path + " " + std::to_string(own) + "\n");
      context_.output.flush_if_full();
    }
    if (flame.left_out > 0)
      tell_user("the stacks leave out " + describe_overflow(flame), "--event, --comm, --from and --to make it smaller");
  }
};

class FlameGraphExporter final : public MergingExporter {
  using MergingExporter::MergingExporter;

  void write(const Flame& flame, const TraceTotals& totals) override {
    const std::string loss = totals.lost == 0 ? "" : " (incomplete: " + count_of(totals.lost, "event") + " lost)";
    write_flame_svg(context_.output, flame, context_.title + loss);
  }
};

}  // namespace

std::unique_ptr<Exporter> make_folded_exporter(const ExportContext& context) {
  return std::make_unique<FoldedExporter>(context);
}

std::unique_ptr<Exporter> make_flame_graph_exporter(const ExportContext& context) {
  return std::make_unique<FlameGraphExporter>(context);
}

}  // namespace zond
