#include "engine/bpf/code/tables.h"

#include <bit>

#include "engine/bpf/code/task.h"
#include "model/totals.h"

namespace zond::bpf {
namespace {

constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
constexpr int32_t kSpreadOfCpus = 40503;
constexpr uint32_t kTriesInOwnCells = 4;
constexpr uint32_t kTriesInSharedCells = 48;

Address key_of_way(uint32_t way) { return Address{kFound} + way * kWord; }

void load_top_of_hash(Program& program, Register to, uint32_t count) {
  program.load(to, kHash);
  program.shift_right(to, 64 - std::countr_zero(count));
}

// kFound gets the set, and r2 the key.
void find_set(Program& program, Label otherwise) {
  load_top_of_hash(program, r0, program.environment.sizes.call_sets);
  program.store(kIndex, r0, 4);
  program.look_up(Map::calls, otherwise);
  program.move(kFound, r0);
  program.load(r2, kHash);
}

uint32_t slot_offset(const Program& program, uint32_t way) {
  return kWays * kWord + way * program.environment.sizes.slot_size;
}

// `choose` gets a label for each way, to jump to the one that it takes.
void choose_way(Program& program, const std::function<void(const std::vector<Label>&)>& choose) {
  std::vector<Label> ways(kWays);
  for (Label& way : ways) way = program.label();
  choose(ways);
  const Label chosen = program.label();
  for (uint32_t way = kWays; way-- > 0;) {
    program.place(ways[way]);
    program.point_to(r0, key_of_way(way));
    program.add(kFound, slot_offset(program, way));
    if (way > 0) program.jump(chosen);
  }
  program.place(chosen);
  program.store(kSlotKey, r0);
}

void jump_to_way_with_key(Program& program, const std::vector<Label>& ways) {
  for (uint32_t way = 0; way < kWays; ++way) {
    program.load(r1, key_of_way(way));
    program.jump_if(r1, Is::equal, r2, ways[way]);
  }
}

// A product's top bits depend on all of its factor's, so those choose the cell.
void mix_in(Program& program, Register word, bool is_last) {
  program.flip_bits(r1, word);
  program.multiply(r1, r4);
  if (is_last) return;
  program.move(r0, r1);
  program.shift_right(r0, 32);
  program.flip_bits(r1, r0);
}

void hash_key(Program& program, const Key& key) {
  program.move(r4, kOddMultiplier);
  program.move(r1, r4);
  auto run = key.sparse.begin();
  for (uint32_t at = 0; at < key.size;) {
    const bool is_sparse = run != key.sparse.end() && run->offset == at;
    const Label after = program.label();
    for (const uint32_t end = at + (is_sparse ? (run++)->size : kWord); at < end; at += kWord) {
      program.load(r2, key.start + at);
      mix_in(program, r2, at + kWord == key.size);
      if (at + kWord < end) program.jump_if(r2, Is::equal, 0, after);
    }
    program.place(after);
  }
  program.set_bits(r1, 1);
  program.store(kHash, r1);
}

// From the cell that r0 names, on.
void search_cells(Program& program, uint32_t first, uint32_t count, uint32_t tries, Label found, Label claimed) {
  const Label again = program.label();
  const Label next = program.label();
  program.move(kFound, 0);
  program.store(kScratch, r0);
  program.place(again);
  program.keep_bits(r0, count - 1);
  program.load(r1, {kState, state::kFirstCell});
  program.add(r0, r1);
  if (first != 0) program.add(r0, first);
  program.store(kIndex, r0, 4);
  program.look_up(Map::cells, next);
  program.move(r4, r0);
  program.load(r1, {r4});
  program.load(r2, kHash);
  program.jump_if(r1, Is::equal, r2, found);
  program.jump_if(r1, Is::unequal, 0, next);
  program.try_to_swap({r4}, next);
  program.jump(claimed);
  program.place(next);
  program.add(kFound, 1);
  program.load(r0, kScratch);
  program.add(r0, kFound);
  program.jump_if(kFound, Is::below, tries, again);
}

// Keys are told apart by their hashes of 63 bits. One key may come to have several cells, which the reader adds up.
void with_cell(Program& program, const Key& key, const std::function<void()>& update) {
  const TableSizes& sizes = program.environment.sizes;
  const Label found = program.label();
  const Label claimed = program.label();
  const Label done = program.label();
  hash_key(program, key);
  program.call(Helper::cpu);
  program.multiply(r0, kSpreadOfCpus);
  load_top_of_hash(program, r1, sizes.own_cells);
  program.add(r0, r1);
  search_cells(program, 0, sizes.own_cells, kTriesInOwnCells, found, claimed);
  load_top_of_hash(program, r0, sizes.shared_cells);
  search_cells(program, sizes.own_cells, sizes.shared_cells, kTriesInSharedCells, found, claimed);
  program.add_to_counter(offsetof(Counters, without_cell));
  program.jump(done);

  program.place(claimed);
  program.move(kFound, r4);
  program.copy(Address{kFound} + sizes.key_offset, key.start, key.size);
  program.move(r4, kFound);
  program.place(found);
  program.move(kFound, r4);
  program.move(r0, 1);
  program.add_atomically(Address{kFound} + offsetof(Cell, hits), r0);
  update();
  program.place(done);
}

void add_to_cell(Program& program, size_t offset, Address amount) {
  program.load(r0, amount);
  program.add_atomically(Address{kFound} + offset, r0);
}

void raise_to(Program& program, Address word, Register value) {
  program.load(r0, word);
  program.unless(r0, Is::not_below, value, [&] { program.store(word, value); });
}

}  // namespace

void hash_pair(Program& program) {
  program.move(r2, kOddMultiplier);
  program.multiply(r0, r2);
  program.add(r0, r1);
  program.multiply(r0, r2);
  program.unless(r0, Is::unequal, 0, [&] { program.move(r0, 1); });
  program.store(kHash, r0);
}

void find_call(Program& program, Label otherwise) {
  find_set(program, otherwise);
  choose_way(program, [&](const std::vector<Label>& ways) {
    jump_to_way_with_key(program, ways);
    program.jump(otherwise);
  });
}

void claim_call(Program& program, Label otherwise) {
  find_set(program, otherwise);
  choose_way(program, [&](const std::vector<Label>& ways) {
    // The first way is nearly always free, and an exit looks there first.
    const Label is_taken = program.label();
    program.load(r1, key_of_way(0));
    program.jump_if(r1, Is::unequal, 0, is_taken);
    program.try_to_swap(key_of_way(0), is_taken);
    program.jump(ways[0]);
    program.place(is_taken);
    jump_to_way_with_key(program, ways);
    // First a free slot, and then one whose task has exited without returning.
    for (const bool wants_free : {true, false}) {
      for (uint32_t way = 0; way < kWays; ++way) {
        const Label next = program.label();
        if (wants_free) {
          program.load(r1, key_of_way(way));
          program.jump_if(r1, Is::unequal, 0, next);
        } else {
          program.load(r3, key_of_way(way));
          program.load(r0, Address{kFound} + slot_offset(program, way) + offsetof(Beginning, tid), 4);
          jump_if_bit(program, state::kMarked, false, next);
          program.move(r1, r3);
          program.load(r2, kHash);
        }
        program.try_to_swap(key_of_way(way), next);
        program.jump(ways[way]);
        program.place(next);
      }
    }
    program.add_to_counter(offsetof(Counters, without_slot));
    program.jump(otherwise);
  });
}

void release_call(Program& program) {
  program.load(r1, kSlotKey);
  program.load(r0, kHash);
  program.negate(r0);
  program.add_atomically({r1}, r0);
}

void add_hit(Program& program, const Key& key) {
  with_cell(program, key, [] {});
}

void add_hit_to_fixed_cell(Program& program, const Key& key) {
  const TableSizes& sizes = program.environment.sizes;
  const Label done = program.label();
  program.load(r1, {kState, state::kFirstCell});
  program.add(r0, r1);
  program.add(r0, sizes.own_cells + sizes.shared_cells);
  program.store(kIndex, r0, 4);
  program.look_up(Map::cells, done);
  program.load(r1, key.start);
  program.store({r0}, r1);
  program.store(Address{r0} + sizes.key_offset, r1);
  program.move(r1, 1);
  program.add_atomically(Address{r0} + offsetof(Cell, hits), r1);
  program.place(done);
}

void add_values(Program& program, const Key& key, bool has_value, Address summands) {
  with_cell(program, key, [&] {
    if (has_value) add_to_cell(program, offsetof(Cell, sum), kValue);
    for (uint32_t at = 0; at < program.environment.sizes.sums * kWord; at += kWord)
      add_to_cell(program, sizeof(Cell) + at, summands + at);
  });
}

void add_duration(Program& program, const Key& key, std::optional<Address> self_time) {
  const Address shift = key.start + offsetof(KeyHead, shift);
  const Address mantissa = key.start + offsetof(KeyHead, mantissa);
  program.load(r0, kValue);
  program.shift_right(r0, kDurationPrecisionBits + 1);
  program.count_bits();
  program.load(r0, kValue);
  program.shift_right(r0, r1);
  program.store(shift, r1, 1);
  program.store(mantissa, r0, 1);
  with_cell(program, key, [&] {
    const Address spread = Address{kFound} + sizeof(Cell);
    if (self_time) add_to_cell(program, sizeof(Cell) + offsetof(Spread, self), *self_time);
    program.load(r1, kValue);
    raise_to(program, spread + offsetof(Spread, max), r1);
    program.move(r2, r1);
    program.flip_bits(r2, -1);
    raise_to(program, spread + offsetof(Spread, inverted_min), r2);

    program.load(r4, shift, 1);
    program.load(r2, mantissa, 1);
    program.shift_left(r2, r4);
    program.subtract(r1, r2);
    program.add_atomically(Address{kFound} + offsetof(Cell, sum), r1);
    program.unless(r4, Is::not_above, kMostBitsToSquare, [&] {
      program.subtract(r4, kMostBitsToSquare);
      program.shift_right(r1, r4);
    });
    program.multiply(r1, r1);
    program.move(r2, r1);
    program.shift_right(r2, 32);
    program.unless(r2, Is::equal, 0, [&] {
      program.add_atomically(spread + offsetof(Spread, high_squares), r2);
      program.extend(r1, 32, false);
    });
    program.add_atomically(spread + offsetof(Spread, low_squares), r1);
  });
}

void size_calls(TableSizes& sizes, uint32_t slot_size) {
  constexpr uint64_t kMostBytes = 8 * kMebibyte;
  sizes.slot_size = slot_size;
  sizes.call_sets = std::bit_floor(std::clamp<uint64_t>(kMostBytes / sizes.set_size(), 256, 4096));
}

void size_cells(TableSizes& sizes, uint64_t most_cells, size_t cpus) {
  const uint64_t most_in_part = std::bit_floor(12 * kMebibyte / sizes.cell_size());
  sizes.shared_cells = std::min(std::bit_ceil(most_cells + most_cells / 2 + 1), most_in_part);
  sizes.own_cells = std::min(std::bit_ceil(cpus * std::clamp<uint64_t>(most_cells, 2, 1024)), most_in_part / 2);
}

}  // namespace zond::bpf
