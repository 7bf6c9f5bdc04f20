#include <sys/stat.h>

#include "guest/support/source_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

class KernelValues : public SourceTest {};
class Syscalls : public SourceTest {};

TEST_ON_BOTH_ENGINES(KernelValues, AreFoundByNameAndShownByType) {
  REQUIRES(Feature::btf);
  const Outcome outcome =
      zond({"trace", "--json", "do_sys_openat2 dfd filename how->flags $retval if ret == -ENOENT",
            "vfs_read $args file->f_inode->i_ino file=file->f_path.dentry->d_name.name $retval if count == 77",
            "hrtimer_nanosleep mode clockid", "--", program("sample-O2"), "syscalls"});
  const Json opens = fields(outcome, "do_sys_openat2");
  ASSERT_EQ(opens.size(), 8) << outcome;
  EXPECT_EQ(opens[0], Json({{"dfd", -100}, {"filename", "/untouched/path"}, {"flags", 0100000}, {"ret", -2}}));
  EXPECT_EQ(opens[7]["filename"], "/missing");

  struct stat zero {};
  ASSERT_EQ(::stat("/dev/zero", &zero), 0);
  const Json read = outcome.only("event", "vfs_read");
  EXPECT_EQ(read["fields"]["i_ino"], zero.st_ino);
  EXPECT_EQ(read["fields"]["file"], "zero");
  EXPECT_EQ(read["fields"]["ret"], 77);
  EXPECT_THAT(read["fields"]["buf"].get<std::string>(), testing::StartsWith("0x7"));
  EXPECT_GT(read["duration_ns"], 0);
  EXPECT_EQ(outcome.only("event", "hrtimer_nanosleep")["fields"], Json({{"mode", 1}, {"clockid", 0}}));
}

TEST_F(KernelValues, PrintEnumsBitFieldsAndErrorsAndModulesHaveThemToo) {
  REQUIRES(Feature::module_btf);
  ON_OLDEST_AND_NEWEST();
  const Outcome outcome =
      zond({"trace", "hrtimer_nanosleep mode if mode == HRTIMER_MODE_REL",
            kernel_function({"do_filp_open", "do_file_open"}) + " pathname->name $retval $retval->f_flags if ret < 0",
            "begin_new_exec bprm->point_of_no_return bprm->filename", "setup_new_exec bprm->point_of_no_return",
            "overlay:ovl_open file->f_path.dentry->d_name.name", "--", "/bin/sh", "-c",
            program("sample-O2") + " syscalls; true"});
  EXPECT_THAT(outcome.out, HasSubstr("mode=HRTIMER_MODE_REL"));
  EXPECT_THAT(outcome.out, HasSubstr("name=\"/missing\" ret=-ENOENT f_flags=? duration="));
  EXPECT_THAT(outcome.out, HasSubstr("point_of_no_return=0 filename=\"" + program("sample-O2") + "\""));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("setup_new_exec: .* point_of_no_return=1\n"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("ovl_open: .*overlay.* name=\"sample-O2\""));
}

TEST_F(KernelValues, AreListedAndAMisspeltOneIsRefused) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  EXPECT_THAT(zond({"list", "--fields", "vfs_read"}).out,
              HasSubstr("ssize_t vfs_read(struct file *file, char *buf, size_t count, loff_t *pos)"));
  expect_refusal({"vfs_read file->f_inod"}, "struct file has no field 'f_inod'\n  did you mean f_inode");
  expect_refusal({"vfs_raed count"}, "did you mean vfs_read");
  expect_refusal({"vfs_read if cuont > 1"}, "did you mean count?");
}

TEST_F(KernelValues, WithoutBtfGetTheRegisterForm) {
  REQUIRES(!Feature::btf);
  expect_refusal({"vfs_read count"}, "this kernel has no BTF");
  expect_refusal({"vfs_read $args"}, "'vfs_read arg1=%di arg2=%si arg3=%dx");
}

TEST_F(KernelValues, IncludeLinesAndLocalsWithDebugInformation) {
  REQUIRES(Feature::test_modules);
  DIFFERS_ONLY_BY(Feature::btf);
  const std::string module = test_module("zond_sample");
  const std::string line = "kernel:zond_sample:" + line_of("module/zond_sample.c", "SCALE_LINE");
  shell("insmod " + module);
  afterwards("rmmod zond_sample");
  const Outcome outcome = zond({"trace", "--json", "--vmlinux", module, line + " scaled sample_base",
                                "sample_scale job->name factor $retval", "--", "cat", "/proc/zond_sample"});
  EXPECT_EQ(outcome.only("event", line)["fields"], Json({{"scaled", -42}, {"sample_base", 100}}));
  EXPECT_EQ(outcome.only("event", "sample_scale")["fields"], Json({{"name", "resize"}, {"factor", -6}, {"ret", -42}}));
  EXPECT_THAT(zond({"list", "--vmlinux", module, "kernel:zond_sample:zond_sample.c:*"}).out, HasSubstr(line + "\n"));
  expect_refusal({"kernel:fs/read_write.c:470"}, "give it with --vmlinux FILE");
  expect_refusal({"--vmlinux", program("sample-O2"), "vfs_read"}, "is not of the kernel that is running");
}

TEST_ON_BOTH_ENGINES(Syscalls, GiveArgumentsPathsResultAndDurationAsOneHit) {
  const Outcome outcome =
      zond({"trace", "--json", "syscall:openat if ret < 0", "syscall:read fd size=count if count == 77",
            "syscall:*nanosleep", "syscall:exit_group", "syscall:memfd_create", "syscall:read if count == 77", "--",
            program("sample-O2"), "syscalls"});
  const Json opens = fields(outcome, "syscall:openat");
  ASSERT_EQ(opens.size(), 8) << outcome;
  EXPECT_EQ(opens[0]["filename"], "/untouched/path");
  EXPECT_EQ(opens[1]["filename"], "/missing");
  EXPECT_EQ(opens[1]["dfd"], -100);
  EXPECT_EQ(opens[1]["flags"], 0400000);
  EXPECT_EQ(opens[1]["ret"], -2);
  const Json reads = fields(outcome, "syscall:read");
  ASSERT_EQ(reads.size(), 2) << "one for each of the two probes";
  for (const Json& read : reads) EXPECT_EQ(read["ret"], 77);
  EXPECT_EQ(reads[0]["fd"], reads[1]["fd"]);
  EXPECT_GE(outcome.only("event", "syscall:clock_nanosleep")["duration_ns"], 20e6);
  EXPECT_EQ(outcome.only("event", "syscall:exit_group")["fields"], Json({{"error_code", 0}}));
}

TEST_ON_BOTH_ENGINES(Syscalls, HaveTheirArgumentsByNumberToo) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome =
      zond({"trace", "--json", "syscall:read $arg3 first=$arg1:s32 fd if arg3 == 77",
            "syscall:openat dir=$arg1 path=+0($arg2):ustring if ret < 0", "--", program("sample-O2"), "syscalls"});
  const Json read = outcome.only("event", "syscall:read")["fields"];
  EXPECT_EQ(read["arg3"], 77);
  EXPECT_EQ(read["first"], read["fd"]);
  EXPECT_EQ(fields(outcome, "syscall:openat").back(), Json({{"dir", -100}, {"path", "/missing"}, {"ret", -2}}));
  expect_refusal({"syscall:close $arg2"}, "close has no argument '$arg2'");
}

TEST_ON_BOTH_ENGINES(Syscalls, AreCountedByGlob) {
  SAME_ON_ALL_KERNELS();
  const Outcome outcome = zond({"count", "--json", "syscall:*", "--", program("sample-O2"), "syscalls"});
  EXPECT_EQ(outcome.only("count", "syscall:getppid")["hits"], 11);
  EXPECT_EQ(outcome.only("count", "syscall:memfd_create")["hits"], 1);
  EXPECT_GE(outcome.only("count", "syscall:clock_nanosleep")["total_ns"], 20e6);
  expect_refusal({"syscall:opnat"}, "did you mean openat");
  EXPECT_THAT(zond({"list", "--fields", "syscall:stat"}).out, HasSubstr("filename"));
}

}  // namespace
}  // namespace zond
