#include "engine/bpf/code/values.h"

#include "engine/bpf/code/paths.h"
#include "engine/bpf/code/task.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

using Base = Operand::Base;
using Kind = Hook::Kind;

bool has_registers(const Hook& hook) {
  return hook.kind == Kind::session || hook.kind == Kind::kprobe || hook.kind == Kind::uprobe;
}

// The verifier would give a pointer its type, and allow little to be done with it.
void load_parameter(Program& program, const Hook& hook, size_t index) {
  if (hook.is_through_perf()) {
    // A system call's record has its number and then its result, but not the registers.
    if (index != 0) return program.load(r0, {kContext, 2 * kWord});
    program.call(Helper::typed_task);
    program.move(r1, r0);
    return program.call(Helper::task_registers);
  }
  const auto offset = static_cast<int32_t>(index * kWord);
  if (hook.kind != Kind::trampoline || !hook.are_pointers.at(index)) return program.load(r0, {kContext, offset});
  program.move(r0, kContext);
  program.follow(offset);
}

void load_register(Program& program, const Hook& hook, std::string_view name) {
  const Architecture& architecture = program.kernel.architecture;
  for (size_t i = 0; !has_registers(hook) && i < architecture.argument_registers.size(); ++i) {
    if (architecture.registers[architecture.argument_registers[i]] == name) return load_parameter(program, hook, i);
  }
  const auto offset = has_registers(hook) ? program.kernel.offset_of_register(name) : std::nullopt;
  if (!offset) throw EngineCannot("it cannot read the register " + std::string(name));
  program.load(r0, {kContext, *offset});
}

// From where r0 points, plus the offset.
void read_memory(Program& program, const Hook& hook, int64_t offset, Address to, uint32_t size, bool is_text = false) {
  const bool is_user = hook.kind == Kind::uprobe;
  program.move(r3, r0);
  if (offset != 0) program.add(r3, offset);
  if (is_text) return program.read(is_user ? Helper::read_user_text : Helper::read_text, to, size);
  if (!is_user) return program.read(Helper::read, to, size);
  // Text shows by itself that it could not be read, and so does what is behind a null pointer.
  program.store(kIndex, r3);
  program.read(Helper::read_user, to, size);
  program.unless(r0, Is::equal, 0, [&] {
    program.load(r0, kIndex);
    program.unless(r0, Is::less, 4096, [&] { program.add_to_counter(offsetof(Counters, unreadable)); });
  });
}

void load_word(Program& program, const Hook& hook, int64_t offset) {
  read_memory(program, hook, offset, kScratch, kWord);
  program.load(r0, kScratch);
}

void load_event_field(Program& program, const Field& field) {
  if (field.offset % field.size == 0) return program.load(r0, Address{kContext} + field.offset, field.size);
  program.move(r0, kContext);
  program.follow(static_cast<int32_t>(field.offset), field.size);
}

void load_base(Program& program, const Hook& hook, const Operand& operand) {
  const Architecture& architecture = program.kernel.architecture;
  const KernelSymbol* symbol = nullptr;
  switch (operand.base) {
    case Base::in_register: return load_register(program, hook, operand.name);
    case Base::stack_pointer:
    case Base::stack_slot:
      load_register(program, hook, architecture.registers[architecture.stack_pointer]);
      if (operand.base == Base::stack_slot) load_word(program, hook, static_cast<int64_t>(operand.number * kWord));
      return;
    case Base::result:
      if (has_registers(hook))
        return load_register(program, hook, architecture.registers[architecture.result_register]);
      return load_parameter(program, hook, hook.kind == Kind::trampoline ? hook.parameter_count : 1);
    case Base::event_field: return load_event_field(program, *find_field(hook.tracepoint->fields, operand.name));
    case Base::entry_field: return program.load(r0, kFirstRecord + operand.number);
    case Base::constant:
    case Base::address: return program.move(r0, operand.number);
    case Base::symbol:
      symbol = hook.kind != Kind::uprobe ? program.kernel.kernel.symbols.find_by_name(operand.name) : nullptr;
      if (symbol != nullptr && symbol->address != 0) return program.move(r0, symbol->address);
      break;
    default: break;
  }
  throw EngineCannot("only tracefs can fetch " + operand.text());
}

// r0 has the length with the NUL, or an error.
void note_length(Program& program, const Record& record, Address at, const Field& field) {
  program.unless(r0, Is::not_less, 0, [&] { program.move(r0, 0); });
  program.store(at + field.offset + 2, r0, 2);
  program.store(at + field.offset, record.text_offset(field), 2);
}

// From the tracepoint's `own` field.
void copy_field(Program& program, const Field& own, const Field& field, const Record& record, Address at) {
  const Address source = Address{kContext} + own.offset;
  if (field.storage == Field::Storage::fixed) {
    if (field.shape != Field::Shape::integer || own.offset % field.size != 0) {
      program.point_to(r3, source);
      return program.read(Helper::read_kernel, at + field.offset, field.size);
    }
    program.load(r0, source, field.size);
    return program.store(at + field.offset, r0, field.size);
  }
  const Address room = at + record.text_offset(field);
  if (own.storage == Field::Storage::fixed) {
    program.point_to(r3, source);
    program.read(Helper::read_text, room, std::min(own.size + 1, record.text_size));
    return note_length(program, record, at, field);
  }
  program.load(r0, source, 2);
  if (own.storage == Field::Storage::rel_loc) program.add(r0, own.offset + own.size);
  program.move(r3, kContext);
  program.add(r3, r0);
  if (field.shape == Field::Shape::string) {
    program.read(Helper::read_text, room, record.text_size);
  } else {
    program.load(r2, source + 2, 2);
    program.unless(r2, Is::not_above, record.text_size, [&] { program.move(r2, record.text_size); });
    program.store(kScratch, r2);
    program.read(Helper::read_kernel, room, r2);
    program.load(r0, kScratch);
  }
  note_length(program, record, at, field);
}

// r0 has what point_to_path() takes.
void fetch_path(Program& program, std::string_view type, const Field& field, const Record& record, Address at) {
  const Label unknown = program.label();
  point_to_path(program, type, unknown);
  program.read(Helper::read_text, at + record.text_offset(field), record.text_size);
  note_length(program, record, at, field);
  program.place(unknown);
}

void fetch_argument(Program& program, const Hook& hook, const FetchArgument& argument, const Record& record,
                    Address at) {
  const Field& field = *record.format.find(argument.name);
  if (argument.operand.base == Base::task_name) {
    store_task_name(program, at + record.text_offset(field));
    program.move(r0, kTaskNameSize);
    return note_length(program, record, at, field);
  }
  Operand pointer = argument.operand;
  if (pointer.base == Base::event_field && pointer.loads.empty() && field.shape != Field::Shape::integer &&
      argument.type != kDescriptorType)
    return copy_field(program, *find_field(hook.tracepoint->fields, pointer.name), field, record, at);
  if (argument.type == kDescriptorType) {
    evaluate(program, hook, pointer);
    return fetch_path(program, argument.type, field, record, at);
  }
  if (pointer.loads.empty()) {
    evaluate(program, hook, pointer);
    return program.store(at + field.offset, r0, field.size);
  }
  const int64_t offset = pointer.loads.back().offset;
  pointer.loads.pop_back();
  evaluate(program, hook, pointer);
  if (field.storage == Field::Storage::fixed) return read_memory(program, hook, offset, at + field.offset, field.size);
  const Address room = at + record.text_offset(field);
  if (is_path_type(argument.type)) {
    program.add(r0, offset);
    return fetch_path(program, argument.type, field, record, at);
  }
  if (field.shape == Field::Shape::string) {
    read_memory(program, hook, offset, room, record.text_size, true);
  } else {
    const uint32_t size = std::min(FetchType::of(argument).most_bytes, record.text_size);
    program.move(r3, r0);
    program.add(r3, offset);
    read_bytes(program, hook.kind == Kind::uprobe ? Helper::read_user : Helper::read, size, [&] {
      program.point_to(r1, room);
      program.move(r2, size);
    });
  }
  note_length(program, record, at, field);
}

}  // namespace

void evaluate(Program& program, const Hook& hook, const Operand& operand) {
  load_base(program, hook, operand);
  for (const Operand::Load& load : operand.loads) load_word(program, hook, load.offset);
}

void fetch_record(Program& program, const Hook& hook, const Record& record, Address at) {
  if (hook.kind == Kind::tracepoint && hook.arguments.empty()) {
    for (const Field& field : record.format.fields) copy_field(program, field, field, record, at);
    return;
  }
  for (const FetchArgument& argument : hook.arguments) {
    // A trampoline does not give the caller, which the reader takes from the stack.
    if (argument.name != kCallerField || has_registers(hook)) fetch_argument(program, hook, argument, record, at);
  }
}

void read_bytes(Program& program, Helper helper, uint32_t most, const std::function<void()>& prepare) {
  constexpr int32_t kSmallestPage = 4096;
  const Label done = program.label();
  const Label failed = program.label();
  const auto try_reading = [&] {
    program.store(kIndex, r2);
    program.call(helper);
    program.move(r1, r0);
    program.load(r0, kIndex);
    program.jump_if(r1, Is::equal, 0, done);
  };
  program.store(kScratch, r3);
  prepare();
  try_reading();
  program.load(r3, kScratch);
  prepare();
  program.move(r4, r3);
  program.keep_bits(r4, kSmallestPage - 1);
  program.move(r0, kSmallestPage);
  program.subtract(r0, r4);
  program.jump_if(r0, Is::not_below, r2, failed);
  program.jump_if(r0, Is::above, most, failed);
  program.move(r2, r0);
  try_reading();
  program.place(failed);
  program.move(r0, 0);
  program.place(done);
}

void fetch_missing_paths(Program& program, const Record& record, Address at) {
  for (const ProbeValue& value : record.event.values) {
    const Field* field = record.format.find(value.field);
    if (!value.is_path || field == nullptr || field->storage != Field::Storage::data_loc) continue;
    program.load(r0, at + field->offset + 2, 2);
    program.unless(r0, Is::unequal, 0, [&] {
      program.load(r3, at + record.format.find(value.guards.back())->offset);
      program.read(Helper::read_user_text, at + record.text_offset(*field), record.text_size);
      note_length(program, record, at, *field);
    });
  }
}

StoredValue::StoredValue(Program& program, const Record& record, Address at, ProbeValue value)
    : program_(program), record_(record), at_(at), value_(std::move(value)), field_(record.format.find(value_.field)) {
  std::erase_if(value_.guards, [&](const std::string& name) { return record.format.find(name) == nullptr; });
  if (!value_.length_field.empty() || style().kind == ValueStyle::Kind::floating)
    throw EngineCannot("only the host can read '" + value_.name + "'");
}

bool StoredValue::is_signed() const {
  return style().kind == ValueStyle::Kind::as_fetched ? field_->is_signed : style().is_signed;
}

void StoredValue::load(const Field& field) const {
  if (field.offset % field.size != 0) throw EngineCannot("the field " + field.name + " is not aligned");
  program_.load(r0, at_ + field.offset, field.size);
  if (field.is_signed) program_.extend(r0, 8 * field.size, true);
}

// As is_plausible_pointer() has it.
void StoredValue::require_plausible(size_t guards, Label otherwise) const {
  for (size_t i = 0; i < guards; ++i) {
    load(*record_.format.find(value_.guards[i]));
    program_.add(r0, 4095);
    program_.jump_if(r0, Is::below, 4095 + 4096, otherwise);
  }
}

void StoredValue::require_known(Label otherwise) const {
  if (style().kind == ValueStyle::Kind::unknown || (field_ == nullptr && !value_.field.empty()))
    program_.jump(otherwise);
  require_plausible(value_.guards.size(), otherwise);
}

void StoredValue::require_readable_text(Label otherwise) const {
  require_known(otherwise);
  if (field_->storage != Field::Storage::data_loc) return;
  program_.load(r0, at_ + field_->offset + 2, 2);
  program_.jump_if(r0, Is::equal, 0, otherwise);
}

void StoredValue::load_fetched() const { field_ != nullptr ? load(*field_) : program_.move(r0, 0); }

void StoredValue::load_number() const {
  load_fetched();
  if (style().kind == ValueStyle::Kind::as_fetched) return;
  if (value_.form.name.starts_with("be")) throw EngineCannot("only the host can read '" + value_.name + "'");
  if (style().addend != 0) program_.add(r0, style().addend);
  if (style().shift % 64 != 0) program_.shift_right(r0, style().shift % 64);
  program_.extend(r0, style().bits, style().is_signed);
}

void StoredValue::load_address(Label otherwise) const {
  require_plausible(value_.guards.size() - 1, otherwise);
  load(*record_.format.find(value_.guards.back()));
}

Text StoredValue::text() const {
  if (field_->storage == Field::Storage::fixed) return {at_ + field_->offset, field_->size};
  return {at_ + record_.text_offset(*field_), record_.text_size};
}

}  // namespace zond::bpf
