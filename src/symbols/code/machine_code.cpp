#include "symbols/code/machine_code.h"

#include <Zydis/Decoder.h>

#include <array>
#include <bit>

namespace zond {
namespace {

using Flow = Instruction::Flow;

bool x86_can_be_probed(const ZydisDecodedInstruction& decoded) {
  if (decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return false;
  for (int i = 0; i < decoded.raw.prefix_count; ++i) {
    const uint8_t prefix = decoded.raw.prefixes[i].value;
    if (prefix == 0xf0 || prefix == 0x26 || prefix == 0x2e || prefix == 0x36 || prefix == 0x3e) return false;
  }
  const ZydisInstructionCategory category = decoded.meta.category;
  // A step holds signals back for as long as a system call blocks, and shows in the flags that pushf saves.
  return category != ZYDIS_CATEGORY_INTERRUPT && category != ZYDIS_CATEGORY_IO && category != ZYDIS_CATEGORY_SYSCALL &&
         decoded.mnemonic != ZYDIS_MNEMONIC_HLT && decoded.mnemonic != ZYDIS_MNEMONIC_PUSHFQ;
}

// Tells a switch's jump from a tail call. It is `jmp *table(,%rax,8)`, or goes to the sum of a table's address and
// one of its entries: `movslq (%rdx,%rdi,4),%rax; add %rdx,%rax; jmp *%rax`.
class X86SwitchWatch {
 public:
  bool is_table_jump(const ZydisDecodedInstruction& jump) const {
    constexpr int kNoBase = 5;
    if ((jump.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) != 0) return true;
    if (jump.raw.modrm.mod == kRegisterOperand) return sum_ == rm_of(jump) && (has_loaded_entry_ || has_just_added_);
    return has_index(jump) && jump.raw.sib.scale == 3 && jump.raw.modrm.mod == 0 && jump.raw.sib.base == kNoBase;
  }

  void pass(const ZydisDecodedInstruction& decoded, Flow flow) {
    constexpr int kAddToRm = 0x01;
    constexpr int kAddToReg = 0x03;
    const bool adds = decoded.mnemonic == ZYDIS_MNEMONIC_ADD;
    has_just_added_ = adds && (decoded.opcode == kAddToRm || decoded.opcode == kAddToReg);
    if (has_just_added_ || (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && has_index(decoded)))
      sum_ = adds && decoded.opcode == kAddToRm ? rm_of(decoded) : decoded.raw.modrm.reg + 8 * decoded.raw.rex.R;
    has_loaded_entry_ |= decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD && has_index(decoded) && decoded.raw.sib.scale == 2;
    if (flow != Flow::onward) *this = {};
  }

 private:
  static constexpr int kRegisterOperand = 3;

  static int rm_of(const ZydisDecodedInstruction& decoded) { return decoded.raw.modrm.rm + 8 * decoded.raw.rex.B; }
  static bool has_index(const ZydisDecodedInstruction& decoded) {
    return (decoded.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0;
  }

  int sum_ = -1;  // the register that last got one
  bool has_loaded_entry_ = false;
  bool has_just_added_ = false;
};

// A negative offset from %rsp or %rbp, or from the two registers that are encoded like them.
bool x86_may_use_red_zone(const ZydisDecodedInstruction& decoded) {
  const int base = (decoded.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0 ? decoded.raw.sib.base : decoded.raw.modrm.rm;
  return decoded.raw.disp.value < 0 && decoded.raw.modrm.mod != 0 && (base == 4 || base == 5);
}

bool is_x86_trap(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3 || mnemonic == ZYDIS_MNEMONIC_HLT;
}

std::vector<Instruction> decode_x86(ByteView code, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Instruction> all;
  ZydisDecodedInstruction decoded;
  X86SwitchWatch switches;
  while (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &decoded))) {
    Instruction one{.address = address, .length = decoded.length, .can_be_probed = x86_can_be_probed(decoded)};
    const auto& immediate = decoded.raw.imm[0];
    if (immediate.is_relative != 0) one.target = one.end() + immediate.value.s;
    switch (decoded.meta.category) {
      case ZYDIS_CATEGORY_RET: one.flow = Flow::leave; break;
      case ZYDIS_CATEGORY_CALL: one.flow = Flow::call; break;
      case ZYDIS_CATEGORY_COND_BR: one.flow = Flow::branch; break;
      case ZYDIS_CATEGORY_UNCOND_BR:
        one.flow = one.target != 0                   ? Flow::jump
                   : switches.is_table_jump(decoded) ? Flow::table_jump
                                                     : Flow::indirect_jump;
        if (one.flow == Flow::table_jump && decoded.raw.modrm.mod == 0) one.reference = decoded.raw.disp.value;
        break;
      default: break;
    }
    constexpr int kLoadOfRegister = 0x8b;
    const bool loads = decoded.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.opcode == kLoadOfRegister;
    if ((loads || one.flow != Flow::onward) && one.target == 0 && (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0)
      one.slot = one.end() + decoded.raw.disp.value;
    // The decoder has the end and the abort of a transaction among the branches.
    if (decoded.mnemonic == ZYDIS_MNEMONIC_XEND || decoded.mnemonic == ZYDIS_MNEMONIC_XABORT) one.flow = Flow::onward;
    if (is_x86_trap(decoded.mnemonic)) one.flow = Flow::trap;
    one.is_conditional = one.flow == Flow::branch;
    one.is_nop = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
    one.may_use_red_zone = x86_may_use_red_zone(decoded);
    if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
      one.reference = one.end() + decoded.raw.disp.value;
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_MOV && immediate.size >= 32) {
      one.reference = immediate.value.u;
    }
    switches.pass(decoded, one.flow);
    all.push_back(one);
    address += decoded.length;
    code.remove_prefix(decoded.length);
  }
  return all;
}

int64_t signed_bits(uint32_t word, int lowest, int count) {
  return static_cast<int32_t>(word << (32 - lowest - count)) >> (32 - count);
}

std::vector<Instruction> decode_arm64(ByteView code, uint64_t address) {
  std::vector<Instruction> all;
  std::array<uint64_t, 32> pages{};  // what adrp has put in each register
  uint64_t slot = 0;                 // of the last load from such a page, into this register:
  uint32_t loaded = 0;
  bool follows_scaled_add = false;
  for (; code.size() >= 4; code.remove_prefix(4), address += 4) {
    const auto word = load<uint32_t>(code.data());
    Instruction one{.address = address, .length = 4};
    const auto go = [&](Flow flow, int lowest, int count) {
      one.flow = flow;
      one.target = address + 4 * signed_bits(word, lowest, count);
    };
    const int64_t adr_offset = 4 * signed_bits(word, 5, 19) + ((word >> 29) & 3);
    if ((word & 0xfffffc1f) == 0xd65f0000) {  // ret
      one.flow = Flow::leave;
    } else if ((word & 0xfffffbff) == 0xd65f0bff) {  // retaa, retab
      one.flow = Flow::leave;
      one.can_be_probed = false;
    } else if ((word & 0xfffffc1f) == 0xd61f0000) {  // br
      one.flow = follows_scaled_add ? Flow::table_jump : Flow::indirect_jump;
      if (((word >> 5) & 31) == loaded) one.slot = slot;
    } else if ((word & 0xfffffc1f) == 0xd63f0000) {  // blr
      one.flow = Flow::call;
      if (((word >> 5) & 31) == loaded) one.slot = slot;
    } else if ((word & 0x7c000000) == 0x14000000) {  // b, bl
      go((word >> 31) != 0 ? Flow::call : Flow::jump, 0, 26);
    } else if ((word & 0xff000010) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {  // b.cond, cbz, cbnz
      go(Flow::branch, 5, 19);
    } else if ((word & 0x7e000000) == 0x36000000) {  // tbz, tbnz
      go(Flow::branch, 5, 14);
    } else if ((word & 0x9f000000) == 0x90000000) {  // adrp
      pages[word & 31] = (address & ~uint64_t{0xfff}) + 4096 * adr_offset;
    } else if ((word & 0x9f000000) == 0x10000000) {  // adr
      one.reference = address + adr_offset;
    } else if ((word & 0xffc00000) == 0x91000000 && pages[(word >> 5) & 31] != 0) {  // add of an immediate
      one.reference = pages[(word >> 5) & 31] + ((word >> 10) & 0xfff);
    } else if ((word & 0xffc00000) == 0xf9400000) {  // ldr at an offset
      const uint64_t page = pages[(word >> 5) & 31];
      slot = page != 0 ? page + 8 * ((word >> 10) & 0xfff) : 0;
      loaded = word & 31;
    } else if ((word & 0xffe0001f) == 0xd4200000 || (word >> 16) == 0) {  // brk, udf
      one.flow = Flow::trap;
      one.can_be_probed = false;
    } else if ((word & 0x3f800000) == 0x08000000 || (word & 0xff000000) == 0xd4000000) {  // exclusives; svc
      one.can_be_probed = false;
    }
    if ((word & 0xffe0ffe0) == 0xaa0003e0 && ((word >> 16) & 31) == loaded) loaded = word & 31;  // mov
    if (one.flow != Flow::onward) slot = 0;
    one.is_conditional = one.flow == Flow::branch;
    one.is_nop = word == 0xd503201f;
    follows_scaled_add = (word & 0xff000000) == 0x8b000000;
    all.push_back(one);
  }
  return all;
}

Instruction decode_arm_word(uint32_t word, uint64_t address) {
  Instruction one{.address = address, .length = 4};
  const uint32_t condition = word >> 28;
  const uint32_t rest = word & 0x0fffffff;
  if (condition == 15) return one;  // Of these only blx leaves, and it comes back.
  one.is_conditional = condition != 14;
  const bool names_pc = (word & 0xf000) == 0xf000;
  const bool computes = (rest >> 26) == 0 && (rest & 0x01900000) != 0x01000000;
  const bool loads = (rest & 0x0c100000) == 0x04100000 && (rest & 0x02000010) != 0x02000010;
  if (rest == 0x012fff1e || rest == 0x049df004 || (rest & 0x0fffc000) == 0x08bd8000) {  // bx lr; pop {..., pc}
    one.flow = Flow::leave;
    one.popped = rest == 0x012fff1e ? 0 : rest == 0x049df004 ? 4 : 4 * std::popcount(rest & 0xffff);
  } else if ((word & 0xfff000f0) == 0xe7f000f0) {  // udf
    one.flow = Flow::trap;
  } else if ((rest & 0x0ffffff0) == 0x012fff10) {  // bx
    one.flow = Flow::indirect_jump;
  } else if ((rest >> 25) == 5) {  // b, bl
    one.flow = (rest >> 24) == 11 ? Flow::call : condition == 14 ? Flow::jump : Flow::branch;
    one.target = address + 8 + 4 * signed_bits(word, 0, 24);
  } else if ((names_pc && (computes || loads)) || (rest & 0x0e108000) == 0x08108000) {
    one.flow = Flow::table_jump;  // or any other write to pc
  }
  return one;
}

// Constants lie among the instructions, so only a word that is reached, and that nothing loads, is taken for one.
std::vector<Instruction> decode_arm(ByteView code, uint64_t address) {
  const size_t count = code.size() / 4;
  std::vector<Instruction> all;
  all.reserve(count);
  for (size_t i = 0; i < count; ++i) all.push_back({.address = address + 4 * i, .length = 4, .flow = Flow::trap});
  std::vector<bool> is_done(count);
  for (std::vector<size_t> starts{0}; !starts.empty();) {
    size_t at = starts.back();
    starts.pop_back();
    for (; at < count && !is_done[at]; ++at) {
      is_done[at] = true;
      const auto word = load<uint32_t>(code.data() + 4 * at);
      const Instruction& one = all[at] = decode_arm_word(word, address + 4 * at);
      const auto constant_at = [&](size_t words_ahead) {
        if (at + 2 + words_ahead < count) is_done[at + 2 + words_ahead] = true;
      };
      if ((word & 0x0fff0000) == 0x059f0000) constant_at((word & 0xfff) / 4);  // ldr from pc
      if ((word & 0x0fbf0e00) == 0x0d9f0a00) constant_at(word & 0xff);         // vldr from pc
      if (one.flow == Flow::jump || one.flow == Flow::branch) starts.push_back((one.target - address) / 4);
      const bool goes_on = one.flow == Flow::onward || one.flow == Flow::call || (word >> 28) != 14;
      if (!goes_on) break;
    }
  }
  return all;
}

}  // namespace

std::vector<Instruction> decode_instructions(const Architecture& architecture, ByteView code, uint64_t address) {
  if (architecture.instruction_set == InstructionSet::x86_64) return decode_x86(code, address);
  if (architecture.instruction_set == InstructionSet::arm64) return decode_arm64(code, address);
  return decode_arm(code, address);
}

}  // namespace zond
