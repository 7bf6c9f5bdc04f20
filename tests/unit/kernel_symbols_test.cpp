#include <gmock/gmock.h>

#include "resolve/kernel/function_lookup.h"
#include "symbols/kernel/kernel_sections.h"

namespace zond {
namespace {

TEST(KernelSymbols, TellCodeFromVariablesByTheirSection) {
  const KernelSymbols symbols(
      "1000 T _stext\n1100 T vfs_read\n2000 T _etext\n3000 T vm_swappiness\n4000 t first_init\n4000 T _sinittext\n"
      "5000 T _einittext\n6000 B _end\n9000 t ovl_open\t[overlay]\n");
  for (const char* name : {"vfs_read", "first_init", "ovl_open"})
    EXPECT_TRUE(symbols.find_by_name(name)->is_code()) << name;
  EXPECT_FALSE(symbols.find_by_name("vm_swappiness")->is_code());
}

TEST(KernelSymbols, DoNotNameWhatLiesBetweenTheRegionsOfAModule) {
  const KernelSymbols symbols(
      "100000 t probe\t[net]\n102800 t remove\t[net]\n400000 d __this_module\t[net]\n700000 r features\t[net]\n");
  EXPECT_EQ(symbols.find(0x1027ff)->name, "probe");
  EXPECT_EQ(symbols.find(0x102fff)->name, "remove");
  EXPECT_EQ(symbols.find(0x103000), nullptr);
  EXPECT_EQ(symbols.find(0x400010)->name, "__this_module");
  EXPECT_EQ(symbols.find(0x40d650), nullptr);
}

TEST(KernelSymbols, KnowPerCpuVariablesHoweverTheyAreListed) {
  const KernelSymbols absolute("0020 A runqueues\n3000 D jiffies\n0040 a counts\t[kvm]\n");
  EXPECT_TRUE(is_per_cpu_variable(absolute, "runqueues"));
  EXPECT_TRUE(is_per_cpu_variable(absolute, "counts", "kvm"));
  EXPECT_FALSE(is_per_cpu_variable(absolute, "counts", "overlay"));
  EXPECT_FALSE(is_per_cpu_variable(absolute, "runqueue"));
  const KernelSymbols in_image("3000 D jiffies\n4000 D __per_cpu_start\n4020 D runqueues\n5000 D __per_cpu_end\n");
  EXPECT_TRUE(is_per_cpu_variable(in_image, "runqueues"));
  EXPECT_TRUE(is_per_cpu_variable(in_image, "0x4024"));
  EXPECT_FALSE(is_per_cpu_variable(in_image, "jiffies"));
}

TEST(KernelSymbols, ANamesakeThatFtraceDoesNotListIsSkipped) {
  Kernel kernel{.symbols = KernelSymbols("10 t a\n20 t s_next\n30 t b\n40 t s_next\n50 t c\n60 t s_next\n70 t d\n")};
  kernel.load_functions("a\ns_next\nb\nc\ns_next\nd\n");
  const FunctionMatches matches = find_kernel_functions(kernel, Probe::parse("s_next"));
  ASSERT_EQ(matches.symbols.size(), 2U);
  EXPECT_EQ(matches.symbols[0]->address, 0x20U);
  EXPECT_EQ(matches.symbols[1]->address, 0x60U);
  EXPECT_EQ(matches.skipped, 1U);
}

}  // namespace
}  // namespace zond
