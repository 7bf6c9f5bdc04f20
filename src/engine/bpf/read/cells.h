#pragma once

#include "decode/trace_info.h"
#include "engine/bpf/layout.h"
#include "model/totals.h"
#include "target/agent.h"

namespace zond::bpf {

struct TakenCell {
  Cell sums;
  std::optional<Spread> spread;
  std::vector<uint64_t> field_sums;
  KeyHead head;
  ByteView key;  // with its head

  // Its hits, its CPU and any durations.
  Total total() const;
  // The number of its site. Throws Error unless it is below `count`.
  size_t site_among(size_t count) const;
};

using CellDecoder = std::function<Total(const TakenCell&, const TraceInfo&)>;

// Each reading turns the programs to the other half of Map::cells, and empties the one that they have filled.
std::unique_ptr<TotalsReader> make_cell_reader(Agent& agent, const TableSizes& sizes, CellDecoder decode,
                                               const TraceInfo& info);

Action storing(int32_t offset_in_state, uint64_t word, std::string for_people = {});

// The request for the Counters, and what they come to with the kernel's own count of skipped programs.
wire::BpfCells counter_cells();
Counters counters_in(const wire::BpfContents& contents);

// Throws Error unless it is there, and a row of whole cells.
ByteView part_of(const wire::BpfContents& contents, size_t index, size_t cell_size);

}  // namespace zond::bpf
