#include "symbols/values/value_resolver.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "symbols/elf/usdt.h"
#include "symbols/kernel/btf.h"
#include "unit/support/sample_btf.h"

namespace zond {
namespace {

class KernelValue : public testing::Test {
 protected:
  SourceScope scope_of(const std::string& function, std::string_view machine = "x86_64") const {
    const Architecture& architecture = *Architecture::of_uname(machine);
    const Prototype prototype = btf_.find_function(function).value();
    return {.function = function,
            .architecture = &architecture,
            .is_kernel = true,
            .parameters = parameters_at_entry(prototype, architecture),
            .result = result_at_return(prototype.result, Operand::result(), architecture)};
  }

  Fetch fetch(std::string_view expression, std::string_view type = "") const {
    return resolve_value(scope_of("vfs_read"), expression, type);
  }

  std::string text(std::string_view expression, std::string_view type = "") const {
    const Fetch value = fetch(expression, type);
    return value.operand.text() + ":" + value.type;
  }

  std::string complaint(std::string_view expression) const {
    try {
      fetch(expression);
    } catch (const Error& error) {
      return error.what() + ("\n" + error.hint());
    }
    return "none";
  }

  const Btf btf_{sample_kernel_btf()};
};

// As "operand:type", or the constant, or "?".
std::string usdt_fetch(std::string_view machine, std::string_view operand) {
  const auto locate = [](std::string_view symbol) {
    return symbol == "counter" ? Location{Location::Kind::fixed, {Operand::Base::file}, 4096} : Location();
  };
  const UsdtArgument argument = parse_usdt_operand(operand, *Architecture::of_uname(machine), locate);
  const Fetch fetch = fetch_as(argument.location, argument.style, "", 8);
  if (fetch.style.kind == ValueStyle::Kind::unknown) return "?";
  return fetch.operand.empty() ? std::to_string(static_cast<int64_t>(fetch.style.number(0)))
                               : fetch.operand.text() + ":" + fetch.type;
}

TEST_F(KernelValue, FollowsChainsThroughUnionsAndDeclarations) {
  EXPECT_EQ(text("file->f_inode->i_ino"), "+0(+8(%di)):u64");
  std::vector<std::string> guards;
  for (const Operand& guard : fetch("file->f_inode->i_ino").guards) guards.push_back(guard.text());
  EXPECT_EQ(join(guards, " "), "%di +8(%di)");
  EXPECT_EQ(text("file->counts[2]"), "+32(%di):s32");
  EXPECT_EQ(text("file->counts"), "+24(%di):s32[4]");
  EXPECT_EQ(text("*buf"), "+0(%si):u8");
  EXPECT_EQ(fetch("&file->name").style.number(0x1000), 0x1010);
}

TEST_F(KernelValue, ShowsTextButNotBuffers) {
  EXPECT_EQ(text("file->name"), "+0(+16(%di)):string");
  EXPECT_EQ(text("file->f_inode->tag"), "+16(+8(%di)):string");
  EXPECT_EQ(fetch("buf").style.kind, ValueStyle::Kind::pointer);
  EXPECT_EQ(text("buf", "ustring"), "+0(%si):ustring");
  EXPECT_EQ(text("buf", "x8[4]"), "+0(%si):x8[4]");
}

TEST_F(KernelValue, TakesBitFieldsApart) {
  const uint64_t word = 0b101010101'110;
  EXPECT_EQ(static_cast<int64_t>(fetch("file->f_inode->level").style.number(word)), -2);
  EXPECT_EQ(text("file->f_inode->mode"), "+8(+8(%di)):u16");
  EXPECT_EQ(fetch("file->f_inode->mode").style.number(word), 0b101010101);
  EXPECT_EQ(fetch("file->f_inode->mode", "x64").style.number(word | 0xf000), 0b101010101);
}

TEST_F(KernelValue, NamesEnumeratorsAndErrors) {
  EXPECT_EQ(fetch("file->f_inode->state").style.name_of(5), "BUSY");
  EXPECT_EQ(fetch("file->f_inode->state").style.name_of(6), "");
  EXPECT_EQ(fetch("$retval").style.name_of(-2), "-ENOENT");
  EXPECT_EQ(fetch("$retval").style.name_of(2), "");
  EXPECT_EQ(fetch("count").style.name_of(-2), "");
  EXPECT_EQ(resolve_value(scope_of("open_file"), "$retval", "").style.name_of(-512), "-ERESTARTSYS");
}

TEST_F(KernelValue, AMisspeltNameListsTheRealOnes) {
  EXPECT_EQ(complaint("file->f_inod"),
            "struct file has no field 'f_inod'\ndid you mean f_inode?\nits fields: pad, name, counts, f_inode");
  EXPECT_EQ(complaint("length"), "vfs_read has no argument 'length'\nits arguments: file, buf, count");
  EXPECT_TRUE(contains(complaint("count->x"), "not to a struct"));
  EXPECT_TRUE(contains(complaint("*file->f_inode"), "name one of its fields: "));
  EXPECT_TRUE(contains(complaint("file->counts[4]"), "only 4 elements"));
  for (const char* malformed : {"file->", "file[", "file+1", "*", "file->counts[-1]"}) {
    EXPECT_TRUE(contains(complaint(malformed), "cannot understand")) << malformed;
  }
}

TEST_F(KernelValue, FollowsEachCallingConvention) {
  const auto places = [&](std::string_view machine) {
    std::vector<std::string> all;
    for (const Variable& parameter : scope_of("open_file", machine).parameters)
      all.push_back(parameter.location.fetch().text());
    return join(all, " ");
  };
  EXPECT_EQ(places("x86_64"), "%di %si %dx %cx %r8 %r9 +8($stack)");
  EXPECT_EQ(places("aarch64"), "%x0 %x1 %x2 %x3 %x4 %x5 %x6");

  // 32-bit ARM passes a 64-bit number in an even pair of registers, or aligned on the stack.
  ArgumentPlacer arm(*Architecture::of_uname("armv7l"));
  EXPECT_EQ(arm.next_integer(4).fetch().text(), "%r0");
  const Fetch pair = fetch_as(arm.next_integer(8), {.kind = ValueStyle::Kind::integer}, "", 4);
  EXPECT_EQ(pair.operand.text() + " " + pair.high_half.text(), "%r2 %r3");
  EXPECT_EQ(arm.next_integer(4).fetch().text(), "+0($stack)");
  EXPECT_EQ(arm.next_integer(8).fetch().text(), "+8($stack)");
}

TEST(Architecture, NumbersItsSystemCalls) {
  const auto call = [](std::string_view machine, std::string_view name) {
    for (const SyscallName& entry : Architecture::of_uname(machine)->syscall_names()) {
      if (entry.name == name) return std::to_string(entry.number) + " " + std::string(entry.kernel_name);
    }
    return std::string("none");
  };
  EXPECT_EQ(call("x86_64", "openat"), "257 openat");
  EXPECT_EQ(call("x86_64", "stat"), "4 newstat");
  EXPECT_EQ(call("aarch64", "openat"), "56 openat");
  EXPECT_EQ(call("aarch64", "open"), "none");
  EXPECT_EQ(call("armv7l", "openat"), "322 openat");
  for (const char* machine : {"x86_64", "aarch64", "armv7l"}) EXPECT_EQ(call(machine, "openat2"), "437 openat2");
}

TEST(UsdtOperand, OfX86) {
  EXPECT_EQ(usdt_fetch("x86_64", "-4@%ebp"), "%bp:s32");
  EXPECT_EQ(usdt_fetch("x86_64", "1@%sil"), "%si:u8");
  EXPECT_EQ(usdt_fetch("x86_64", "-1@%al"), "%ax:s8");
  EXPECT_EQ(usdt_fetch("x86_64", "2@%r10w"), "%r10:u16");
  EXPECT_EQ(usdt_fetch("x86_64", "8@-0x18(%rbp)"), "-24(%bp):u64");
  EXPECT_EQ(usdt_fetch("x86_64", "-4@$-5"), "-5");
  EXPECT_EQ(usdt_fetch("x86_64", "-8@8+counter(%rip)"), "@+4104:s64");
  for (const char* operand : {"8@8(%rbx,%rax,4)", "8@other(%rip)", "8f@%xmm0", "1@%ah", "4@%fs:8", "x@", ""}) {
    EXPECT_EQ(usdt_fetch("x86_64", operand), "?") << operand;
  }
}

TEST(UsdtOperand, OfArm) {
  EXPECT_EQ(join(split_usdt_operands("-4@[sp, 12] 8@x1 4@[fp, #-8]"), "|"), "-4@[sp, 12]|8@x1|4@[fp, #-8]");
  EXPECT_EQ(usdt_fetch("aarch64", "-4@[sp, 12]"), "+12(%sp):s32");
  EXPECT_EQ(usdt_fetch("aarch64", "4@w19"), "%x19:u32");
  EXPECT_EQ(usdt_fetch("aarch64", "-4@5"), "5");
  EXPECT_EQ(usdt_fetch("aarch64", "8@[x0, x1]"), "?");
  EXPECT_EQ(usdt_fetch("armv7l", "4@[fp, #-8]"), "-8(%fp):u32");
  EXPECT_EQ(usdt_fetch("armv7l", "-4@r12"), "%ip:s32");
  EXPECT_EQ(usdt_fetch("armv7l", "-4@#7"), "7");
}

}  // namespace
}  // namespace zond
