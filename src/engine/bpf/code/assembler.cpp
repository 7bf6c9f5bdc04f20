#include "engine/bpf/code/assembler.h"

#include <linux/bpf.h>

#include <utility>

#include "engine/engine.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

constexpr uint8_t kExit = BPF_JMP | BPF_EXIT;
constexpr uint8_t kJumpAlways = BPF_JMP | BPF_JA;

uint8_t size_code(uint32_t size) { return size == 8 ? BPF_DW : size == 4 ? BPF_W : size == 2 ? BPF_H : BPF_B; }

const int64_t* wide_number(const Input& input) {
  const auto* number = std::get_if<int64_t>(&input.value);
  return number != nullptr && !std::in_range<int32_t>(*number) ? number : nullptr;
}

}  // namespace

void Assembler::put(uint8_t code, Register to, Register from, int32_t offset, int32_t number) {
  code_.push_back({code, static_cast<uint8_t>(static_cast<int>(from) << 4 | static_cast<int>(to)), offset, number});
}

void Assembler::put_wide(Register to, uint8_t meaning, uint64_t number) {
  put(BPF_LD | BPF_DW, to, static_cast<Register>(meaning), 0, static_cast<int32_t>(number));
  put(0, r0, r0, 0, static_cast<int32_t>(number >> 32));
}

void Assembler::put_with(uint8_t code, Register to, Input other, int32_t offset) {
  if (const int64_t* number = wide_number(other)) {
    put_wide(r5, 0, *number);
    other = r5;
  }
  if (const auto* from = std::get_if<Register>(&other.value)) return put(code | BPF_X, to, *from, offset);
  put(code, to, r0, offset, static_cast<int32_t>(std::get<int64_t>(other.value)));
}

void Assembler::compute(uint8_t operation, Register to, Input other) { put_with(BPF_ALU64 | operation, to, other, 0); }

void Assembler::move(Register to, Input from) {
  const int64_t* number = wide_number(from);
  number != nullptr ? put_wide(to, 0, *number) : compute(BPF_MOV, to, from);
}

void Assembler::extend(Register value, uint32_t bits, bool is_signed) {
  if (bits == 0 || bits >= 64) return;
  shift_left(value, 64 - bits);
  compute(is_signed ? BPF_ARSH : BPF_RSH, value, 64 - bits);
}

void Assembler::load(Register to, Address from, uint32_t size) {
  put(BPF_LDX | BPF_MEM | size_code(size), to, from.base, from.offset);
}

void Assembler::store(Address to, Input from, uint32_t size) {
  if (wide_number(from) != nullptr) move(r5, std::exchange(from, r5));
  if (const auto* source = std::get_if<Register>(&from.value))
    return put(BPF_STX | BPF_MEM | size_code(size), to.base, *source, to.offset);
  put(BPF_ST | BPF_MEM | size_code(size), to.base, r0, to.offset, static_cast<int32_t>(std::get<int64_t>(from.value)));
}

void Assembler::add_atomically(Address to, Register amount) {
  put(BPF_STX | BPF_ATOMIC | BPF_DW, to.base, amount, to.offset, BPF_ADD);
}

void Assembler::compare_and_swap(Address word, Register value) {
  put(BPF_STX | BPF_ATOMIC | BPF_DW, word.base, value, word.offset, BPF_CMPXCHG);
}

void Assembler::point_to(Register pointer, Address address) {
  if (pointer != address.base) move(pointer, address.base);
  if (address.offset != 0) add(pointer, address.offset);
}

void Assembler::point_to_map(Register pointer, Map map) {
  maps_.insert(map);
  put_wide(pointer, BPF_PSEUDO_MAP_FD, static_cast<uint8_t>(map));
}

void Assembler::point_into(Register pointer, Map map, uint32_t offset) {
  maps_.insert(map);
  put_wide(pointer, BPF_PSEUDO_MAP_VALUE, uint64_t{offset} << 32 | static_cast<uint8_t>(map));
}

void Assembler::point_to_variable(Register pointer, uint32_t type_id) { put_wide(pointer, BPF_PSEUDO_BTF_ID, type_id); }

Label Assembler::label() {
  labels_.push_back(0);
  return {static_cast<uint32_t>(labels_.size() - 1)};
}

void Assembler::place(Label label) { labels_[label.id] = code_.size(); }

void Assembler::jump(Label to) {
  put(kJumpAlways, r0, r0, static_cast<int32_t>(to.id));
  code_.back().is_jump = true;
}

void Assembler::jump_if(Register value, Is relation, Input other, Label to) {
  put_with(BPF_JMP | static_cast<uint8_t>(relation), value, other, static_cast<int32_t>(to.id));
  code_.back().is_jump = true;
}

void Assembler::call(Helper helper) { put(BPF_JMP | BPF_CALL, r0, r0, 0, static_cast<int32_t>(helper)); }

void Assembler::call_kernel(uint32_t type_id) {
  put(BPF_JMP | BPF_CALL, r0, static_cast<Register>(BPF_PSEUDO_KFUNC_CALL), 0, static_cast<int32_t>(type_id));
}

void Assembler::return_with(int32_t result) {
  move(r0, result);
  put(kExit, r0, r0, 0);
}

std::vector<bool> Assembler::reachable() const {
  std::vector<bool> is_reached(code_.size());
  for (std::vector<size_t> starts = {0}; !starts.empty();) {
    size_t at = starts.back();
    starts.pop_back();
    for (; at < code_.size() && !is_reached[at]; ++at) {
      is_reached[at] = true;
      if (code_[at].is_jump) starts.push_back(labels_[code_[at].offset]);
      if (code_[at].code == kExit || code_[at].code == kJumpAlways) break;
    }
  }
  return is_reached;
}

std::string Assembler::finish() const {
  const std::vector<bool> is_kept = reachable();
  std::vector<int32_t> positions(code_.size() + 1);
  for (size_t at = 0; at < code_.size(); ++at) positions[at + 1] = positions[at] + (is_kept[at] ? 1 : 0);
  std::string bytes;
  for (size_t at = 0; at < code_.size(); ++at) {
    if (!is_kept[at]) continue;
    const Instruction& one = code_[at];
    const int32_t offset = one.is_jump ? positions[labels_[one.offset]] - positions[at + 1] : one.offset;
    if (!std::in_range<int16_t>(offset)) throw EngineCannot("the program would be too large");
    wire::Encoder{bytes}(one.code, one.registers, static_cast<int16_t>(offset), one.number);
  }
  return bytes;
}

}  // namespace zond::bpf
