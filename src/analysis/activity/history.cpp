#include "analysis/activity/history.h"

namespace zond {

History::Piece History::Piece::within(uint64_t first_ns, uint64_t last_ns) const {
  Piece part{deed, std::max(from_ns, first_ns), std::min(until_ns, last_ns)};
  const double share = static_cast<double>(part.until_ns - part.from_ns) / static_cast<double>(until_ns - from_ns);
  part.ns = ns * share;
  part.samples = samples * share;
  return part;
}

void History::add(const Deed& deed, uint64_t from_ns, uint64_t until_ns) {
  if (from_ns >= until_ns) return;
  const auto ns = static_cast<double>(until_ns - from_ns);
  if (pieces_.empty() || pieces_.back().until_ns != from_ns || pieces_.back().deed != deed)
    return push({deed, from_ns, until_ns, ns});
  pieces_.back().until_ns = until_ns;
  pieces_.back().ns += ns;
}

void History::push(Piece piece) {
  if (!pieces_.empty()) piece.until_ns = std::max(piece.until_ns, pieces_.back().until_ns);
  pieces_.push_back(piece);
  if (pieces_.size() >= fold_at_) fold();
}

void History::fold() {
  const uint64_t now_ns = pieces_.back().until_ns;
  const auto exact = pieces_.end() - kExactPieces;
  std::vector<Piece> kept;
  for (auto piece = pieces_.begin(); piece != exact;) {
    Piece period = *piece;
    std::map<Deed, std::pair<double, double>> sums;
    const auto belongs = [&](const Piece& next) {
      return next.until_ns == period.until_ns || next.until_ns - period.from_ns <= (now_ns - next.until_ns) / 8;
    };
    for (; piece != exact && belongs(*piece); ++piece) {
      period.from_ns = std::min(period.from_ns, piece->from_ns);
      period.until_ns = piece->until_ns;
      sums[piece->deed].first += piece->ns;
      sums[piece->deed].second += piece->samples;
    }
    for (const auto& [deed, sum] : sums) kept.push_back({deed, period.from_ns, period.until_ns, sum.first, sum.second});
  }
  kept.insert(kept.end(), exact, pieces_.end());
  pieces_ = std::move(kept);
  fold_at_ = pieces_.size() + std::max(kExactPieces, pieces_.size() / 2);
}

}  // namespace zond
