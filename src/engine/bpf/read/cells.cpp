#include "engine/bpf/read/cells.h"

#include <cmath>

#include "wire/codec.h"

namespace zond::bpf {
namespace {

// So the table needs room only for the keys of a second.
constexpr uint64_t kLongestWait = kSecond;

class CellReader final : public TotalsReader {
 public:
  CellReader(Agent& agent, const TableSizes& sizes, CellDecoder decode, const TraceInfo& info)
      : agent_(agent), sizes_(sizes), decode_(std::move(decode)), info_(info) {}

  bool is_due(uint64_t ts_ns) override {
    if (last_due_ns_ == 0) last_due_ns_ = ts_ns;
    if (ts_ns < last_due_ns_ + kLongestWait) return false;
    last_due_ns_ = ts_ns;
    return true;
  }

  uint64_t read(const std::function<void(const Total&)>& take) override {
    last_due_ns_ = 0;
    const uint32_t filled = std::exchange(first_cell_, sizes_.cells_in_half() - first_cell_);
    const wire::BpfCells half{static_cast<uint8_t>(Map::cells),
                              uint64_t{filled} * sizes_.cell_size(),
                              sizes_.cell_size(),
                              sizes_.cells_in_half(),
                              kWord,
                              true};
    const auto contents = agent_.call<wire::BpfContents>(
        wire::BpfRead{{storing(state::kFirstCell, first_cell_)}, true, {counter_cells(), half}});
    for (ByteView rest = part_of(contents, 1, half.cell_size); !rest.empty(); rest.remove_prefix(half.cell_size)) {
      TakenCell cell{.key = rest.substr(sizes_.key_offset, sizes_.key_size)};
      wire::Decoder decode{rest};
      decode(cell.sums);
      for (uint32_t i = 0; i < sizes_.sums; ++i) decode(cell.field_sums.emplace_back());
      if (sizes_.key_offset > sizeof(Cell) + sizes_.sums * kWord) decode(cell.spread.emplace());
      decode(cell.head);
      take(decode_(cell, info_));
    }
    const uint64_t dropped = counters_in(contents).without_cell;
    return dropped - std::exchange(dropped_, dropped);
  }

 private:
  Agent& agent_;
  TableSizes sizes_;
  CellDecoder decode_;
  const TraceInfo& info_;
  uint32_t first_cell_ = 0;
  uint64_t dropped_ = 0;
  uint64_t last_due_ns_ = 0;
};

}  // namespace

Total TakenCell::total() const {
  Total total{.hits = (head.flags & KeyHead::counts) != 0 ? sums.hits : 0,
              .cpu = head.cpu,
              .sums = field_sums,
              .lacks_a_summand = (head.flags & KeyHead::lacks_summand) != 0};
  if (!spread || (head.flags & KeyHead::has_value) == 0 || sums.hits == 0) return total;
  const uint32_t shift = head.shift % 64;
  const int dropped_bits = static_cast<int>(std::max(shift, kMostBitsToSquare) - kMostBitsToSquare);
  const long double squares = std::ldexp(
      std::ldexp(static_cast<long double>(spread->high_squares), 32) + spread->low_squares, 2 * dropped_bits);
  const auto sum = static_cast<long double>(sums.sum);
  total.durations = Moments{sums.hits, (uint64_t{head.mantissa} << shift) * sums.hits + sums.sum,
                            static_cast<double>(std::max<long double>(squares - sum * sum / sums.hits, 0))};
  total.range = {~spread->inverted_min, spread->max};
  return total;
}

size_t TakenCell::site_among(size_t count) const {
  if (head.site >= count) throw Error("zond-agent sent a cell that no BPF program has filled");
  return head.site;
}

std::unique_ptr<TotalsReader> make_cell_reader(Agent& agent, const TableSizes& sizes, CellDecoder decode,
                                               const TraceInfo& info) {
  return std::make_unique<CellReader>(agent, sizes, std::move(decode), info);
}

Action storing(int32_t offset_in_state, uint64_t word, std::string for_people) {
  return {Action::Op::bpf_store, std::move(for_people), std::to_string(offset_in_state) + " " + std::to_string(word)};
}

wire::BpfCells counter_cells() { return {static_cast<uint8_t>(Map::state), state::kCounters, sizeof(Counters)}; }

Counters counters_in(const wire::BpfContents& contents) {
  Counters counters;
  wire::Decoder{part_of(contents, 0, sizeof counters)}(counters);
  counters.skipped += contents.skipped;
  return counters;
}

ByteView part_of(const wire::BpfContents& contents, size_t index, size_t cell_size) {
  if (index >= contents.parts.size() || contents.parts[index].size() % cell_size != 0)
    throw Error("zond-agent sent a BPF map that is cut short");
  return contents.parts[index];
}

}  // namespace zond::bpf
