#include "base/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/file.h"

namespace zond {
namespace {

std::string printed_by_shell(const std::string& script, ProcessOptions options = {}) {
  auto [output, output_end] = make_pipe();
  options.path = "/bin/sh";
  options.arguments = {"sh", "-c", script};
  options.output = output_end.get();
  const StartedProcess shell = start_process(options);
  output_end.close();
  std::string printed;
  try_read_all(output.get(), printed);
  if (shell.error == 0) wait_for_exit(shell.pid);
  return printed;
}

TEST(Process, GetsItsEnvironmentFolderAndInput) {
  const ProcessOptions options{
      .environment = std::vector<std::string>{"A=1"}, .directory = "/usr", .input = ProcessOptions::kDevNull};
  EXPECT_EQ(printed_by_shell("read -r line; echo $? $A $HOME $PWD", options), "1 1 /usr\n");
}

TEST(Process, IsFoundInThePathAndGivesItsStatus) {
  const StartedProcess shell = start_process({.arguments = {"sh", "-c", "exit 7"}});
  ASSERT_EQ(shell.error, 0);
  EXPECT_EQ(wait_for_exit(shell.pid), W_EXITCODE(7, 0));
}

TEST(Process, SaysWhyItCannotRun) {
  EXPECT_EQ(start_process({.arguments = {"no such program"}}).error, ENOENT);
  EXPECT_EQ(start_process({.path = "/dev/null", .arguments = {"x"}, .closes_other_files = true}).error, EACCES);
  EXPECT_EQ(start_process({.arguments = {"true"}, .directory = "/dev/null"}).error, ENOTDIR);
}

TEST(Process, KeepsOtherFilesUnlessToldNotTo) {
  const Fd file = open_file("/dev/null", O_RDONLY);
  const Fd inheritable(::fcntl(file.get(), F_DUPFD, 200));
  const std::string script = "test -e " + path_of(inheritable) + "; echo $?";
  EXPECT_EQ(printed_by_shell(script), "0\n");
  EXPECT_EQ(printed_by_shell(script, {.closes_other_files = true}), "1\n");
}

TEST(Process, CanBeShieldedFromCtrlC) {
  EXPECT_EQ(printed_by_shell("kill -INT $$; echo alive", {.restored_signal = SIGINT}), "");
  EXPECT_EQ(printed_by_shell("kill -INT $$; echo alive", {.ignored_signal = SIGINT}), "alive\n");
  EXPECT_EQ(printed_by_shell("read -r pid _ _ _ _ session _ </proc/$$/stat; echo $((pid == session))",
                             {.has_own_session = true}),
            "1\n");
}

TEST(Process, CanEndWithTheThreadThatStartedIt) {
  StartedProcess sleeper;
  std::thread([&] { sleeper = start_process({.arguments = {"sleep", "20"}, .parent_death_signal = SIGTERM}); }).join();
  EXPECT_EQ(wait_for_exit(sleeper.pid), W_EXITCODE(0, SIGTERM));
}

}  // namespace
}  // namespace zond
