#include "guest/support/guest_test.h"

namespace zond {
namespace {

class Features : public GuestTest {};

// Or a feature that is no longer found would quietly turn its tests into skips.
TEST_F(Features, AreThoseThatThisKernelShouldHave) {
  for (const Feature feature : all_features())
    EXPECT_EQ(kernel_has(feature), this_kernel().features.contains(feature)) << name_of(feature);
}

}  // namespace
}  // namespace zond
