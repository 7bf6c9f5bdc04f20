#pragma once

#include "engine/bpf/code/program.h"

// Two hash tables, made of arrays. The kernel's own take locks, and so could hang in the functions that are probed;
// they also cost several times as much.
namespace zond::bpf {

// kHash gets the hash of r0 and r1.
void hash_pair(Program& program);

// Map::calls has a slot for each call in progress, under kHash. These leave it in kFound.
void find_call(Program& program, Label otherwise);
void claim_call(Program& program, Label otherwise);  // A call that had the same key has ended unseen.
void release_call(Program& program);

// A key in the workspace. It begins with a KeyHead, and all of it must have been written.
struct Key {
  struct Run {
    uint32_t offset = 0;
    uint32_t size = 0;
  };
  Address start;
  uint32_t size = kWord;
  std::vector<Run> sparse;  // parts that hold only zeros after their first word that is 0, in order
};

// Counts a hit in the key's cell of Map::cells.
void add_hit(Program& program, const Key& key);
// The same for a key that is only a head, whose cell is at r0 among TableSizes::fixed_cells.
void add_hit_to_fixed_cell(Program& program, const Key& key);
// The same, with kValue for the sum if it has one, and the words at `summands` for TableSizes::sums.
void add_values(Program& program, const Key& key, bool has_value, Address summands);

// kValue is a duration. It goes to the cell of its bucket, which this notes in the KeyHead.
void add_duration(Program& program, const Key& key, std::optional<Address> self_time = std::nullopt);

// `most_cells` is how many keys must fit. The sizes shrink to what the memory allows.
void size_calls(TableSizes& sizes, uint32_t slot_size);
void size_cells(TableSizes& sizes, uint64_t most_cells, size_t cpus);

}  // namespace zond::bpf
