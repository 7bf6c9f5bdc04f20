#include "base/strings.h"
#include "base/unicode.h"
#include "export/flame_svg.h"
#include "export/merging_exporter.h"
#include "output/diagnostics.h"

namespace zond {

void MergingExporter::for_each_path(const Flame& flame,
                                    const std::function<void(std::span<const FlameNode* const>, uint64_t own)>& visit) {
  std::vector<const FlameNode*> path;
  for (size_t i = 0; i < flame.nodes.size(); ++i) {
    const FlameNode& node = flame.nodes[i];
    path.resize(node.depth);
    path.push_back(&node);
    uint64_t own = node.width;
    for (size_t callee = i + 1; callee < node.end; callee = flame.nodes[callee].end) own -= flame.nodes[callee].width;
    if (own > 0) visit(path, own);
  }
  if (flame.left_out > 0)
    tell_user("the stacks leave out " + describe_overflow(flame), "--event, --comm, --from and --to make it smaller");
}

namespace {

class FoldedExporter final : public MergingExporter {
  using MergingExporter::MergingExporter;

  // The format's readers take the numbers of a CPU profile for samples.
  void write(const Flame& flame, const TraceTotals& /*totals*/) override {
    TextBuffer& out = context_.output.text();
    for_each_path(flame, [&](std::span<const FlameNode* const> path, uint64_t own) {
      for (const FlameNode* node : path) {
        std::string name = plain_text(node->name);
        std::ranges::replace(name, ';', ':');
        out.put(name);
        out.put(node == path.back() ? ' ' : ';');
      }
      out.put_unsigned(flame.measure.quantity == Measure::kCpuTime ? path.back()->self_hits : own);
      out.put('\n');
      context_.output.flush_if_full();
    });
  }
};

class FlameGraphExporter final : public MergingExporter {
  using MergingExporter::MergingExporter;

  void write(const Flame& flame, const TraceTotals& totals) override {
    write_flame_svg(context_.output, flame, title_with_losses(context_.title, totals));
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
