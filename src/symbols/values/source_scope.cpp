#include "symbols/values/source_scope.h"

#include <algorithm>

namespace zond {
namespace {

constexpr const char* kInFloatRegister = "it is in a floating-point register, which a probe cannot read";

// Whether it is made of integers and pointers alone. C passes a small struct of those as it passes an integer.
bool is_made_of_integers(const Type& type, int depth = 0) {
  const Type complete = type.complete();
  const TypeInfo info = complete.info();
  if (depth > 8 || info.kind == TypeKind::floating || info.is_declaration) return false;
  if (info.kind == TypeKind::array) return is_made_of_integers(info.target, depth + 1);
  if (info.kind != TypeKind::record) return true;
  if (info.has_methods) return false;  // A copy constructor or destructor would make C++ pass its address.
  const std::vector<Member> members = complete.members();
  return !members.empty() && std::ranges::all_of(members, [&](const Member& member) {
    return is_made_of_integers(member.type, depth + 1);
  });
}

bool travels_in_registers(const Type& type, uint64_t most_bytes) {
  return type.size() <= most_bytes && is_made_of_integers(type);
}

uint64_t largest_result_in_registers(const Architecture& architecture) { return architecture.word_size == 8 ? 16 : 4; }

}  // namespace

Location ArgumentPlacer::give_up() {
  is_lost_ = true;
  return Location::unknown("a struct is passed or returned by value, which hides where the arguments are");
}

Location ArgumentPlacer::next_on_stack(uint64_t size) {
  const uint64_t word = architecture_.word_size;
  const uint64_t slot = (size + word - 1) / word * word;
  if (word == 4 && slot == 8) stack_ += stack_ % 8;
  stack_ += slot;
  return Location::memory(Operand::stack_pointer(), static_cast<int64_t>(stack_ - slot));
}

Location ArgumentPlacer::next_integer(uint64_t size) {
  if (is_lost_) return give_up();
  const auto registers = architecture_.argument_registers;
  const uint64_t word = architecture_.word_size;
  const size_t needed = size > word ? 2 : 1;
  if (needed == 2 && word == 4) registers_ += registers_ % 2;  // 32-bit ARM starts a pair at an even register.
  if (registers_ + needed > registers.size()) {
    if (architecture_.instruction_set != InstructionSet::x86_64) registers_ = registers.size();
    return next_on_stack(size);
  }
  const auto take = [&] { return Location::computed(architecture_.fetch_register(registers[registers_++])); };
  if (needed == 1) return take();
  return {.kind = Location::Kind::pieces, .pieces = {{word, take()}, {word, take()}}};
}

Location ArgumentPlacer::next_float(uint64_t size) {
  if (is_lost_ || size > 8) return give_up();
  if (float_registers_++ < architecture_.float_argument_registers) return Location::unknown(kInFloatRegister);
  return architecture_.word_size == 8 ? next_on_stack(size) : give_up();
}

std::vector<Variable> parameters_at_entry(const Prototype& prototype, const Architecture& architecture) {
  ArgumentPlacer placer(architecture);
  if (prototype.result.underlying().info().kind == TypeKind::record && architecture.result_address_is_an_argument &&
      !travels_in_registers(prototype.result, largest_result_in_registers(architecture))) {
    if (prototype.result.size() > 16 && architecture.word_size == 8) {
      placer.next_integer(architecture.word_size);
    } else {
      placer.give_up();
    }
  }

  std::vector<Variable> variables;
  for (const Member& parameter : prototype.parameters) {
    const TypeKind kind = parameter.type.underlying().info().kind;
    const std::string_view name = parameter.type.underlying().info().name;
    Variable& variable = variables.emplace_back(Variable{std::string(parameter.name), parameter.type});
    if (kind == TypeKind::floating) {
      variable.location = placer.next_float(parameter.type.size());
    } else if (name.starts_with("basic_string<")) {
      variable.location = placer.next_integer(architecture.word_size).pointee();  // It has a destructor.
    } else if (kind != TypeKind::record || name.starts_with("basic_string_view<") ||
               travels_in_registers(parameter.type, largest_result_in_registers(architecture))) {
      variable.location = placer.next_integer(parameter.type.size());
    } else {
      variable.location = placer.give_up();
    }
  }
  return variables;
}

Variable result_at_return(const Type& type, Operand operand, const Architecture& architecture) {
  Variable result{"$retval", type, Location::computed(std::move(operand))};
  const TypeKind kind = type.underlying().info().kind;
  if (kind == TypeKind::floating) {
    result.location = Location::unknown(kInFloatRegister);
  } else if (kind == TypeKind::record && !travels_in_registers(type, largest_result_in_registers(architecture))) {
    result.location = Location::unknown("it is a struct that is not returned in an integer register");
  } else if (type.size() > architecture.word_size) {
    // The second result register has the next DWARF number everywhere.
    const Location high = Location::computed(architecture.fetch_register(architecture.result_register + 1));
    result.location = {.kind = Location::Kind::pieces,
                       .pieces = {{architecture.word_size, result.location}, {architecture.word_size, high}}};
  }
  return result;
}

}  // namespace zond
