#include "export/flame_svg.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <cmath>

#include "base/strings.h"
#include "base/units.h"
#include "export/safe_text.h"
#include "output/diagnostics.h"

namespace zond {
namespace {

constexpr double kFlameWidth = 1200;
constexpr double kNarrowestBox = 0.1;
constexpr double kNarrowestOfFewBoxes = 0.002;  // for a zoom to show; places have four decimals
constexpr size_t kFewBoxes = 10'000;
constexpr size_t kMostBoxes = 50'000;
constexpr uint32_t kRowHeight = 17;
constexpr uint32_t kHeadHeight = 44;

constexpr std::string_view kFlameStyle = R"(<style>
#flame { font: 12px ui-monospace, monospace; background: #fff }
#flame svg { cursor: pointer }
#flame svg:hover rect { stroke: #000 }
#flame svg text { pointer-events: none }
</style>)";

// It has no less-than sign and no ampersand, so that XML and HTML read it alike.
constexpr std::string_view kFlameScript = R"(<script>
{
  const flame = document.getElementById('flame');
  const boxes = [...flame.querySelectorAll('svg')].map((box) => ({
    box, x: +box.getAttribute('x'), y: +box.getAttribute('y'), width: +box.getAttribute('width') }));
  const full = flame.viewBox.baseVal.width;
  const zoom = (to) => {
    for (const { box, x, width } of boxes) {
      const left = Math.max(0, (x - to.x) * full / to.width);
      const right = Math.min(full, (x + width - to.x) * full / to.width);
      box.setAttribute('x', left);
      box.setAttribute('width', Math.max(0, right - left));
    }
  };
  flame.addEventListener('click', (event) =>
    zoom(boxes.find(({ box }) => box === event.target.parentNode) ?? { x: 0, width: full }));
}
</script>)";

// The same name has the same colour everywhere.
uint32_t warm_hue_of(std::string_view name) {
  uint32_t hash = 0;
  for (const char c : name) hash = hash * 31 + static_cast<unsigned char>(c);
  return 8 + hash % 44;
}

// What a box says when it is pointed at, and its colour.
struct BoxLook {
  std::string details;
  std::string fill;
};

BoxLook plain_look(const Flame& flame, const FlameNode& node) {
  const Measure& measure = flame.measure;
  const std::string calls = measure.quantity.empty()
                                ? ""
                                : count_of(node.hits, measure.hit) + ", self " + measure.describe(node.self_ns) + ", ";
  return {fmt::format("{}, {}{:.1f}%", measure.describe(node.width), calls, 100.0 * node.width / flame.width),
          fmt::format("hsl({},85%,68%)", warm_hue_of(node.name))};
}

uint64_t size_of(const FlameChange& change) {
  return std::max(change.self_before, change.self_after) - std::min(change.self_before, change.self_after);
}

BoxLook changed_look(const Flame& flame, const FlameChange& change, uint64_t largest) {
  const auto amount = [&](uint64_t value) { return flame.measure.describe(value); };
  const double strength = static_cast<double>(size_of(change)) / static_cast<double>(std::max<uint64_t>(largest, 1));
  return {fmt::format("{} before and {} after, self {} and {}", amount(change.before), amount(change.after),
                      amount(change.self_before), amount(change.self_after)),
          fmt::format("hsl({},{:.0f}%,{:.0f}%)", change.self_after >= change.self_before ? 0 : 220,
                      90 * std::sqrt(strength), 90 - 30 * strength)};
}

std::vector<std::string> omissions_of(const Flame& flame, const auto& is_drawn) {
  size_t frames = 0;
  uint64_t width = 0;
  for (size_t at = 0; at < flame.nodes.size();) {
    const FlameNode& node = flame.nodes[at];
    if (is_drawn(node) || node.width == 0) {
      ++at;
      continue;
    }
    frames += node.end - at;
    width += node.width;
    at = node.end;
  }
  std::vector<std::string> omissions;
  if (frames > 0) omissions.push_back(count_of(frames, "narrow frame") + ", with " + flame.measure.describe(width));
  if (flame.left_out > 0) omissions.push_back(describe_overflow(flame));
  return omissions;
}

}  // namespace

std::string describe_overflow(const Flame& flame) {
  return count_of(flame.left_out, "frame") + ", as the tree is full at " + count_of(CallSummary::kMostNodes, "path");
}

std::string title_with_losses(const std::string& title, const TraceTotals& totals) {
  std::vector<std::string> losses;
  if (totals.lost > 0) losses.push_back(count_of(totals.lost, "event") + " lost");
  if (totals.missed > 0) losses.push_back(count_of(totals.missed, "hit") + " missed");
  if (!totals.flaw.empty()) losses.emplace_back("cut short");
  return losses.empty() ? title : title + " (incomplete: " + join(losses, ", ") + ")";
}

void write_flame_svg(Output& output, const Flame& flame, std::string_view title) {
  const double scale = kFlameWidth / static_cast<double>(std::max<uint64_t>(flame.width, 1));
  double narrowest = flame.nodes.size() <= kFewBoxes ? kNarrowestOfFewBoxes : kNarrowestBox;
  const auto is_drawn = [&](const FlameNode& node) { return node.width * scale >= narrowest; };
  while (static_cast<size_t>(std::ranges::count_if(flame.nodes, is_drawn)) > kMostBoxes) narrowest *= 2;
  uint32_t rows = 1;
  for (const FlameNode& node : flame.nodes) rows = std::max(rows, is_drawn(node) ? node.depth + 1 : 0);
  uint64_t largest_change = 0;
  for (const FlameChange& change : flame.changes) largest_change = std::max(largest_change, size_of(change));
  const std::vector<std::string> omissions = omissions_of(flame, is_drawn);
  const size_t height = kHeadHeight + (omissions.size() + rows) * kRowHeight;

  TextBuffer& out = output.text();
  out.put(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" id="flame" width="100%" viewBox="0 0 {} {}">{})",
                      kFlameWidth, height, kFlameStyle));
  out.put(fmt::format(R"(<text x="6" y="17" font-size="14" font-weight="bold">{}</text>)", markup_text(title)));
  out.put(fmt::format(R"(<text x="6" y="34" fill="#555">{}</text>)",
                      flame.width == 0
                          ? "Nothing to show."
                          : (flame.changes.empty() ? flame.measure.describe(flame.width) + " in all."
                                                   : "Red has more time of its own after, and blue less.") +
                                " Click a box to zoom, and here to go back."));
  for (size_t i = 0; i < omissions.size(); ++i) {
    out.put(fmt::format(R"(<text x="6" y="{}" fill="#a00">Not drawn: {}.</text>)", 34 + (i + 1) * kRowHeight,
                        omissions[i]));
    tell_user(
        "the flame graph leaves out " + omissions[i],
        "--event, --comm, --from and --to make it smaller; `zond ui` and the folded format have narrow boxes too");
  }
  for (const FlameNode& node : flame.nodes) {
    if (!is_drawn(node)) continue;
    const std::string name = markup_text(node.name);
    const BoxLook look = flame.changes.empty()
                             ? plain_look(flame, node)
                             : changed_look(flame, flame.changes[&node - flame.nodes.data()], largest_change);
    out.put(
        fmt::format("\n"
                    R"(<svg x="{:.4f}" y="{}" width="{:.4f}" height="{}"><title>{}: {}</title>)"
                    R"(<rect width="100%" height="100%" rx="2" fill="{}" stroke="#fff" stroke-width="0.5"/>)"
                    R"(<text x="4" y="12">{}</text></svg>)",
                    node.start * scale, height - (node.depth + 1) * kRowHeight, node.width * scale, kRowHeight - 1,
                    name, look.details, look.fill, name));
    output.flush_if_full();
  }
  out.put(kFlameScript);
  out.put("</svg>\n");
}

}  // namespace zond
