#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "engine/bpf/layout.h"

namespace zond::bpf {

// A call takes its arguments in r1 to r5, spoils those, and returns in r0.
enum class Register : uint8_t { r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, frame };
using enum Register;

struct Address {
  Register base = frame;
  int32_t offset = 0;

  Address operator+(size_t bytes) const { return {base, offset + static_cast<int32_t>(bytes)}; }
};

// A register or a number. A number of over 32 bits goes through r5.
struct Input {
  Input(Register reg) : value(reg) {}
  Input(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  std::variant<Register, int64_t> value;
};

enum class Is : uint8_t {
  equal = 0x10,
  above = 0x20,
  not_below = 0x30,
  sharing_bits = 0x40,
  unequal = 0x50,
  greater = 0x60,  // this and the next are signed, as are the last two
  not_less = 0x70,
  below = 0xa0,
  not_above = 0xb0,
  less = 0xc0,
  not_greater = 0xd0,
};

enum class Helper : uint8_t {
  lookup = 1,
  read = 4,  // the address says whose memory it is
  time = 5,
  cpu = 8,
  task_ids = 14,
  task_name = 16,
  output = 25,
  task = 35,
  is_in_cgroup = 37,
  read_text = 45,
  stack = 67,
  read_user = 112,
  read_kernel = 113,
  read_user_text = 114,
  print = 126,
  this_cpu = 154,
  typed_task = 158,
  cookie = 174,
  task_registers = 175,
};

struct Label {
  uint32_t id = 0;
};

// Writes BPF instructions. All arithmetic is of 64 bits.
class Assembler {
 public:
  void move(Register to, Input from);
  void add(Register to, Input other) { compute(0x00, to, other); }
  void subtract(Register to, Input other) { compute(0x10, to, other); }
  void multiply(Register to, Input other) { compute(0x20, to, other); }
  void divide(Register to, Input other) { compute(0x30, to, other); }
  void set_bits(Register to, Input other) { compute(0x40, to, other); }
  void keep_bits(Register to, Input other) { compute(0x50, to, other); }
  void flip_bits(Register to, Input other) { compute(0xa0, to, other); }
  void shift_left(Register to, Input other) { compute(0x60, to, other); }
  void shift_right(Register to, Input other) { compute(0x70, to, other); }
  void negate(Register value) { compute(0x80, value, 0); }
  // Extends the low bits to the whole register.
  void extend(Register value, uint32_t bits, bool is_signed);

  void load(Register to, Address from, uint32_t size = kWord);
  void store(Address to, Input from, uint32_t size = kWord);
  void add_atomically(Address to, Register amount);
  // Stores `value` if the word equals r0, which gets what it was.
  void compare_and_swap(Address word, Register value);

  void point_to(Register pointer, Address address);
  void point_to_map(Register pointer, Map map);
  void point_into(Register pointer, Map map, uint32_t offset = 0);  // one that has a single value
  void point_to_variable(Register pointer, uint32_t type_id);

  Label label();
  void place(Label label);
  void jump(Label to);
  void jump_if(Register value, Is relation, Input other, Label to);
  void call(Helper helper);
  void call_kernel(uint32_t type_id);
  void return_with(int32_t result);

  // What `write` writes is passed over if the relation holds.
  void unless(Register value, Is relation, Input other, const auto& write) {
    const Label after = label();
    jump_if(value, relation, other, after);
    write();
    place(after);
  }

  // Without what cannot be reached, which the verifier would refuse. Throws EngineCannot if a jump is too far.
  std::string finish() const;
  const std::set<Map>& maps() const { return maps_; }

 private:
  struct Instruction {
    uint8_t code = 0;
    uint8_t registers = 0;
    int32_t offset = 0;  // of a jump, its label
    int32_t number = 0;
    bool is_jump = false;
  };

  void put(uint8_t code, Register to, Register from, int32_t offset, int32_t number = 0);
  void put_wide(Register to, uint8_t meaning, uint64_t number);
  void put_with(uint8_t code, Register to, Input other, int32_t offset);
  void compute(uint8_t operation, Register to, Input other);
  std::vector<bool> reachable() const;

  std::vector<Instruction> code_;
  std::vector<size_t> labels_;
  std::set<Map> maps_;
};

}  // namespace zond::bpf
