#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

class Why : public GuestTest {};

Words six_failing_calls() {
  return {
      "syscall:mount",    "syscall:rmdir", "syscall:mkdir", "syscall:pwrite64", "syscall:bind", "syscall:chdir", "--",
      workload("causes"), "fail"};
}

void expect_six_origins(const Outcome& outcome) {
  std::map<std::string, Json> origins;
  for (const Json& row : outcome.rows("error_origin")) {
    EXPECT_TRUE(origins.emplace(row["errno"], row).second) << outcome;
    EXPECT_EQ(row["certain"], kernel_has(Feature::btf)) << row;
  }
  ASSERT_EQ(origins.size(), 6U) << outcome;
  EXPECT_THAT(origins["EINVAL"]["function"], StartsWith("do_move_mount"));
  EXPECT_THAT(origins["EINVAL"]["chain"].get<Words>(), AllOf(Contains("path_mount"), Contains("__x64_sys_mount")));
  EXPECT_EQ(origins["ENOTEMPTY"]["function"], "shmem_rmdir");
  EXPECT_EQ(origins["ENOSPC"]["function"], "write_full");
  // These two checks have moved between a function and its caller.
  EXPECT_THAT(origins["EEXIST"]["function"], AnyOf("filename_create", "lookup_one_qstr_excl"));
  EXPECT_THAT(origins["EADDRINUSE"]["function"], AnyOf("__inet_bind", "udp_lib_get_port"));
  EXPECT_THAT(origins["ENOENT"]["function"], StartsWith("step_into"));
  EXPECT_EQ(outcome.only("summary")["missed"], 0);
  EXPECT_EQ(contains(outcome.err, "uncertain"), !kernel_has(Feature::btf));
}

TEST_F(Why, FindsWhereSixErrorsCameFrom) {
  REQUIRES(Feature::kernel_functions, !Feature::preempt_rt);
  DIFFERS_ONLY_BY(Feature::graph_return_values);
  const Outcome outcome = zond(Words{"why", "--json", "--rerun", "--save", "/tmp/why.dat"} + six_failing_calls());
  expect_six_origins(outcome);
  EXPECT_EQ(contains(outcome.err, "running the command again"), !kernel_has(Feature::graph_return_values));
  Json saved = zond({"why", "--json", "syscall:mount", "-i", "/tmp/why.dat"}).only("error_origin");
  EXPECT_THAT(saved["function"], StartsWith("do_move_mount"));
  saved["certain"] = kernel_has(Feature::btf);  // A recording lacks the types that make an answer certain.
  EXPECT_THAT(outcome.rows("error_origin"), Contains(saved));
}

TEST_F(Why, NeedsOnlyOneFailingCallWithMultiLinks) {
  REQUIRES(Feature::kprobe_session);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome = zond(Words{"why", "--json"} + six_failing_calls());
  expect_six_origins(outcome);
  EXPECT_EQ(outcome.only("summary")["engine"], "bpf");
}

// Each call fails in its own way, and only the second of each pair is meant.
TEST_F(Why, ExplainsOnlyTheCallsThatMeetItsCondition) {
  REQUIRES(Feature::btf, !Feature::preempt_rt);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome =
      zond({"why", "--json", "--rerun", "syscall:openat if filename ~ \"*.conf\"", "vfs_read if count == 7", "--", "sh",
            "-c", "cat /no/a.txt /dev/null/a.conf; dd if=/tmp bs=8; dd if=/tmp bs=7; dd if=/tmp bs=9; true"});
  std::map<std::string, int> failures;
  for (const Json& origin : outcome.rows("error_origin")) failures[origin["errno"]] += origin["hits"].get<int>();
  EXPECT_EQ(failures, (std::map<std::string, int>{{"EISDIR", 1}, {"ENOTDIR", 1}})) << outcome;
}

TEST_F(Why, RunsTheCommandOnceUnlessAllowedMore) {
  REQUIRES(!Feature::graph_return_values, !Feature::kprobe_session);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond_failing(1, {"why", "syscall:rmdir", "--", "sh", "-c", "echo ran; rmdir /dev"});
  EXPECT_EQ(outcome.out, "ran\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("syscall:rmdir failed with E"), HasSubstr("add --rerun")));
}

}  // namespace
}  // namespace zond
