// What hist triggers would add up in the kernel is added up on the host where there are none.
#include "guest/support/guest_test.h"

namespace zond {
namespace {

class WithoutTriggers : public GuestTest {};

TEST_F(WithoutTriggers, HistGivesItsAnswersAndNamesWhatTheKernelLacks) {
  REQUIRES(!Feature::hist_triggers);
  const Outcome sizes = zond({"hist", "--json", "--engine", "tracefs", "syscalls:sys_enter_write if fd == 77", "--of",
                              "count", "--", workload("causes"), "write=90,128", "thread_write=7,129"});
  const std::vector<Json> buckets = sizes.rows("bucket");
  ASSERT_EQ(buckets.size(), 2U) << sizes;
  EXPECT_EQ(Json({buckets[0]["high"], buckets[0]["hits"], buckets[1]["high"], buckets[1]["hits"]}),
            Json({128, 90, 256, 7}));
  EXPECT_EQ(sizes.only("aggregation")["where"], "host");

  const Json sleeps = zond({"hist", "--json", "--engine", "tracefs", "__x64_sys_nanosleep", "--of", "duration", "--",
                            workload("calls"), "sleep=50", "sleep=50"})
                          .only("distribution");
  EXPECT_EQ(sleeps["hits"], 2);
  EXPECT_GE(sleeps["p50"], 50e6);
  // BPF needs no triggers, but leaves a command's switches to tracefs.
  EXPECT_EQ(zond({"hist", "--json", "kmem:kmalloc", "--engine", "kernel", "--", "true"}).only("aggregation")["where"],
            "kernel");
  EXPECT_THAT(zond_failing(1, {"hist", "sched:sched_switch", "--engine", "kernel", "--", "true"}).err,
              testing::HasSubstr("CONFIG_HIST_TRIGGERS"));
}

}  // namespace
}  // namespace zond
