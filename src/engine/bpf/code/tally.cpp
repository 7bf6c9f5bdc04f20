#include "engine/bpf/code/tally.h"

#include "engine/bpf/code/tables.h"
#include "engine/bpf/code/task.h"
#include "engine/bpf/code/values.h"

namespace zond::bpf {
namespace {

Key begin_key(Program& program, const ProbedSite& site, uint8_t flags, bool has_cpu) {
  Key key{kMessage + site.message_size(), site.key_size};
  program.load(r0, kBeginning + offsetof(Beginning, site), 4);
  program.shift_left(r0, 8 * offsetof(KeyHead, site));
  program.set_bits(r0, flags);
  program.store(key.start, r0);
  if (has_cpu) {
    program.load(r0, kBeginning + offsetof(Beginning, cpu), 4);
    program.store(key.start + offsetof(KeyHead, cpu), r0, 2);
  }
  return key;
}

StoredValue value_of(Program& program, const ProbedSite& site, const Column& column) {
  if (column.is_of_exit) return {program, *site.exit, kMessage + site.exit_offset(), column.value};
  return {program, site.first, kFirstRecord, column.value};
}

void set_in_byte(Program& program, Address byte, uint32_t bits) {
  program.load(r0, byte, 1);
  program.set_bits(r0, bits);
  program.store(byte, r0, 1);
}

void put_field(Program& program, const ProbedSite& site, size_t index, Key& key) {
  const Column& column = site.keys[index];
  const StoredValue value = value_of(program, site, column);
  const Address part = key.start + column.offset;
  const Label unknown = program.label();
  const Label done = program.label();
  program.zero(part, column.size);
  if (column.is_text) {
    key.sparse.push_back({column.offset, column.size});
    value.require_readable_text(unknown);
    program.point_to(r3, value.text().start);
    program.read(Helper::read_text, part, std::min(column.size, value.text().size + 1));
  } else {
    value.require_known(unknown);
    value.load_fetched();
    program.store(part, r0);
  }
  program.jump(done);
  program.place(unknown);
  set_in_byte(program, key.start + offsetof(KeyHead, unknown), 1U << index);
  program.place(done);
}

// As HistogramTable::add_bucket() takes it. The value is in r0.
void put_bucket(Program& program, uint64_t step, bool is_signed, Address bucket) {
  const Label done = program.label();
  if (is_signed) {
    program.move(r1, step != 0 ? -1 : 64);
    program.jump_if(r0, Is::less, 0, done);
  }
  if (step != 0) {
    program.move(r1, r0);
    program.divide(r1, step);
    program.multiply(r1, step);
  } else {
    program.unless(r0, Is::equal, 0, [&] { program.subtract(r0, 1); });
    program.count_bits();
  }
  program.place(done);
  program.store(bucket, r1);
}

void put_value(Program& program, const ProbedSite& site, bool has_duration, const Key& key) {
  const Column& column = *site.value;
  const Label done = program.label();
  bool is_signed = false;
  program.store(key.start + column.offset, 0);
  if (column.kind == Column::Kind::field || !has_duration) program.store(kValue, 0);
  if (column.kind == Column::Kind::field) {
    const StoredValue value = value_of(program, site, column);
    is_signed = value.is_signed();
    value.require_known(done);
    value.load_number();
    program.store(kValue, r0);
  } else if (!has_duration) {
    program.jump(done);
  }
  set_in_byte(program, key.start + offsetof(KeyHead, flags), KeyHead::has_value);
  program.load(r0, kValue);
  put_bucket(program, program.environment.question.needs().histogram->step, is_signed, key.start + column.offset);
  program.place(done);
}

// An unknown one adds nothing.
void put_summand(Program& program, const ProbedSite& site, const Column& column, bool has_duration, const Key& key,
                 Address to) {
  const Label unknown = program.label();
  const Label done = program.label();
  if (column.kind == Column::Kind::field) {
    const StoredValue value = value_of(program, site, column);
    value.require_known(unknown);
    value.load_number();
  } else {
    has_duration ? program.load(r0, kValue) : program.jump(unknown);
  }
  program.jump(done);
  program.place(unknown);
  set_in_byte(program, key.start + offsetof(KeyHead, flags), KeyHead::lacks_summand);
  program.move(r0, 0);
  program.place(done);
  program.store(to, r0);
}

// r3 points to the task's word of state::kNestedTimes, and r2 has its id. Each CPU's idle task gets one of its own.
void find_nested_time(Program& program) {
  constexpr int32_t kLargestId = state::kBitmapSize * 8 - 1;
  program.load(r2, kTid, 4);
  program.unless(r2, Is::unequal, 0, [&] {
    program.load(r2, kBeginning + offsetof(Beginning, cpu), 4);
    program.flip_bits(r2, kLargestId);
  });
  program.move(r1, r2);
  program.keep_bits(r1, state::kNestedTimeCount - 1);
  program.shift_left(r1, 3);
  program.point_into(r3, Map::state, state::kNestedTimes);
  program.add(r3, r1);
}

// What the word has gained since the entry went to callees. If another task has taken it over, that is no such time.
void take_self_time(Program& program, Address self_time) {
  const Label unknown = program.label();
  const Label done = program.label();
  find_nested_time(program);
  program.load(r1, kBeginning + offsetof(Beginning, nested_time));
  program.load(r4, {r3});
  program.subtract(r4, r1);
  program.load(r0, kValue);
  program.jump_if(r4, Is::above, r0, unknown);
  program.add(r1, r0);
  program.store({r3}, r1);
  program.subtract(r0, r4);
  program.jump(done);
  program.place(unknown);
  program.add_to_counter(offsetof(Counters, without_self));
  program.load(r0, kValue);
  program.place(done);
  program.store(self_time, r0);
}

}  // namespace

void note_nested_time(Program& program) {
  find_nested_time(program);
  program.load(r0, {r3});
  program.move(r1, r0);
  program.shift_right(r1, state::kNestedTimeBits);
  program.unless(r1, Is::equal, r2, [&] {
    program.move(r0, r2);
    program.shift_left(r0, state::kNestedTimeBits);
    program.store({r3}, r0);
  });
  program.store(kBeginning + offsetof(Beginning, nested_time), r0);
}

void add_to_counts(Program& program, const ProbedSite& site, uint8_t flags) {
  const Key key = begin_key(program, site, flags, program.environment.question.as<CountQuestion>()->per_cpu);
  if ((flags & KeyHead::has_value) != 0) {
    if (site.has_self_time) take_self_time(program, kName);
    return add_duration(program, key, site.has_self_time ? std::optional(kName) : std::nullopt);
  }
  if (program.environment.sizes.fixed_cells == 0) return add_hit(program, key);
  program.load(r0, kBeginning + offsetof(Beginning, site), 4);
  program.multiply(r0, program.kernel.cpu_limit());
  program.load(r1, kBeginning + offsetof(Beginning, cpu), 4);
  program.add(r0, r1);
  add_hit_to_fixed_cell(program, key);
}

void add_to_histogram(Program& program, const ProbedSite& site, bool has_duration) {
  const auto is_cpu = [](const Column& column) { return column.kind == Column::Kind::cpu; };
  Key key = begin_key(program, site, KeyHead::counts, std::ranges::any_of(site.keys, is_cpu));
  const Address summands = key.start + key.size;
  for (size_t i = 0; i < site.sums.size(); ++i)
    put_summand(program, site, site.sums[i], has_duration, key, summands + i * kWord);
  if (site.value) put_value(program, site, has_duration, key);
  for (size_t i = 0; i < site.keys.size(); ++i) {
    const Column& column = site.keys[i];
    if (column.kind == Column::Kind::field) put_field(program, site, i, key);
    if (column.kind == Column::Kind::task_name) store_task_name(program, key.start + column.offset);
    if (column.kind != Column::Kind::thread && column.kind != Column::Kind::process) continue;
    program.load(r0, column.kind == Column::Kind::thread ? kTid : kProcess, 4);
    program.store(key.start + column.offset, r0);
  }
  if (site.frames > 0) {
    const Key::Run& frames = key.sparse.emplace_back(Key::Run{key.size - site.frames * kWord, site.frames * kWord});
    program.move(r1, kContext);
    program.point_to(r2, key.start + frames.offset);
    program.move(r3, frames.size);
    program.move(r4, 0);
    program.call(Helper::stack);
  }
  add_values(program, key, site.value.has_value(), summands);
}

}  // namespace zond::bpf
