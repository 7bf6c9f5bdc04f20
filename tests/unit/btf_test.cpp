#include "symbols/kernel/btf.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "unit/support/sample_btf.h"

namespace zond {

TEST(Btf, GivesPrototypesAsCDeclaresThem) {
  const Btf kernel(sample_kernel_btf());
  EXPECT_EQ(kernel.find_function("vfs_read")->declare("vfs_read"),
            "long vfs_read(struct file *file, char *buf, unsigned long count)");
  EXPECT_TRUE(kernel.find_function("open_file")->is_variadic);
  EXPECT_FALSE(kernel.find_function("vfs_rea"));
}

TEST(Btf, KnowsEnumeratorsUnlessTheyAreAmbiguous) {
  const Btf kernel(sample_kernel_btf());
  EXPECT_EQ(kernel.find_enumerator("BUSY"), 5);
  EXPECT_EQ(kernel.find_enumerator("CLASH"), std::nullopt);
  EXPECT_EQ(kernel.find_enumerator("ABSENT"), std::nullopt);
}

TEST(Btf, AModuleUsesTheKernelsTypes) {
  const Btf kernel(sample_kernel_btf());
  const Btf module(sample_module_btf(), &kernel);
  EXPECT_EQ(module.find_function("module_open")->declare("f"), "int f(struct file *file)");
  EXPECT_FALSE(module.find_function("vfs_read"));
  EXPECT_EQ(module.find_record("inode").size(), 24);
}

TEST(Btf, RefusesDamagedData) { EXPECT_THROW(Btf(sample_kernel_btf().substr(0, 100)), Error); }

}  // namespace zond
