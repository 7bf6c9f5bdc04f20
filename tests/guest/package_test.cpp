// zond as users get it: installed, with the checkout and its build tree out of sight.
#include <filesystem>

#include "base/strings.h"
#include "guest/support/guest_test.h"
#include "guest/support/help.h"
#include "replaced.h"

namespace zond {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Installed : public GuestTest {
 protected:
  void SetUp() override {
    GuestTest::SetUp();
    SAME_ON_ALL_KERNELS();
    afterwards("rm -rf /run/installed");
  }

  static std::string without_checkout(const std::string& script) {
    const std::string hide = "mount -t tmpfs gone " + shell_quote(std::filesystem::current_path().string());
    return shell("cd /; unshare -m bash -ec " + shell_quote(hide + "; " + script));
  }

  static void expect_the_main_job_of(const std::string& prefix) {
    EXPECT_THAT(without_checkout(prefix + "/bin/zond count --csv 'icmp*' -- ping -qc 2 -i 0.01 127.0.0.1"),
                HasSubstr("icmp_rcv,,4,"));
    EXPECT_EQ(shell("cd " + prefix + "/lib/zond; echo *"), "complete zond-agent-arm64 zond-agent-armhf\n");
  }

  static void install() { shell("cp -r " + built("installed") + " /run/installed"); }

  static Words words_of(const std::string& text, std::string_view separator) {
    const std::string spaced = replaced(replaced(text, "\n", " "), separator, " ");
    const auto words = split_words(spaced);
    return {words.begin(), words.end()};
  }

  // The part that bash and zsh share. Its status is 3 where it leaves the word to their completion of files.
  static Outcome complete(const Words& words) {
    return run_program(Words{built("installed/lib/zond/complete"), built("installed/bin/zond")} + words);
  }
};

TEST_F(Installed, FromTheDebDoesItsMainJob) {
  afterwards("dpkg --no-triggers --purge zond");
  shell("dpkg --no-triggers --force-unsafe-io --path-include='*' -i " + built("zond_") + "*.deb");
  expect_the_main_job_of("/usr");
  // The page's server is inside the program, and only `zond ui` loads what it needs.
  EXPECT_THAT(shell("dpkg-query -Wf '${Depends}' zond"), HasSubstr("libcpp-httplib"));
  EXPECT_THAT(shell("ldd /usr/bin/zond"), AllOf(HasSubstr("libdw"), testing::Not(HasSubstr("libcrypto"))));
  EXPECT_THAT(without_checkout("zond --version"), ContainsRegex("^zond [0-9.]+ \\(commit [0-9a-f]{7}"));
  shell(
      "cd /usr; ls share/zsh/vendor-completions/_zond share/man/man1/zond.1.gz lib/systemd/system/zond-share@.service");
}

TEST_F(Installed, ByCmakeDoesItsMainJobAndHasItsManualAndHeader) {
  install();
  expect_the_main_job_of("/run/installed");
  EXPECT_THAT(shell("zcat /run/installed/share/man/man1/zond.1.gz | groff -man -ww -Tascii -P-cbou 2>&1"),
              AllOf(testing::StartsWith("ZOND(1)"), ContainsRegex("zond hist\n.*--max-keys N\n +Room +for +N +keys")));
  shell(
      "ls $(PKG_CONFIG_PATH=/run/installed/share/pkgconfig pkg-config --variable=includedir "
      "zond-marker)/zond/marker.h");
}

TEST_F(Installed, ManPageAndCompletionHaveEveryVerbWithItsOptions) {
  const Words verbs = verbs_in(zond({"--help"}).out);
  EXPECT_THAT(words_of(complete({""}).out, " "), testing::UnorderedElementsAreArray(verbs));
  // The lines are so long that none is broken.
  const std::string page =
      shell("zcat " + built("installed/share/man/man1/zond.1.gz") + " | groff -man -rLL=2000n -Tascii -P-cbou");
  for (const std::string& verb : verbs) {
    SCOPED_TRACE(verb);
    const std::string help = zond({verb, "--help"}).out;
    const Words options = options_in(help);
    EXPECT_THAT(options, testing::Contains("--help"));
    EXPECT_THAT(words_of(complete({verb, "-"}).out, " "), testing::UnorderedElementsAreArray(options));

    const size_t start = page.find("\nzond " + verb + "\n");
    ASSERT_NE(start, page.npos);
    const std::string section = page.substr(start, page.find("\nzond ", start + 1) - start);
    EXPECT_THAT(section, HasSubstr(help.substr(0, help.find('\n'))));
    Words described;
    for (const std::string_view line : split(section, '\n')) {
      if (line.starts_with("       -")) described = described + words_of(std::string(split_words(line).at(0)), ",");
      if (line.starts_with("       As above:")) described = described + words_of(std::string(line), ",");
    }
    EXPECT_THAT(described, testing::IsSupersetOf(options));
  }
}

TEST_F(Installed, CompletesFilesWhereAVerbTakesThem) {
  for (const char* verb : {"report", "export", "ui", "diff"}) EXPECT_EQ(complete({verb, "goo"}).status, 3) << verb;
  EXPECT_EQ(complete({"diff", "good.dat", "-o", "cha"}).status, 3);
  EXPECT_EQ(complete({"profile", "-o", "fla"}).status, 3);
  EXPECT_EQ(complete({"slow", "__x64_sys_getppi"}).out, "__x64_sys_getppid\n");
}

TEST_F(Installed, CompletesVerbsOptionsFunctionsAndEvents) {
  install();
  const auto in_bash = [](const std::string& line) {
    return without_checkout(
        "set +e; PATH=/run/installed/bin:$PATH; . /run/installed/share/bash-completion/completions/zond;"
        "COMP_WORDBREAKS=': ' COMP_LINE=" +
        shell_quote(line) + "; COMP_POINT=${#COMP_LINE}; _zond zond; echo \"${COMPREPLY[*]}\"");
  };
  EXPECT_EQ(in_bash("zond lat"), "latency\n");
  EXPECT_EQ(in_bash("zond count --per"), "--per-cpu\n");
  EXPECT_EQ(in_bash("zond trace -d 4 __x64_sys_getppi"), "__x64_sys_getppid\n");
  EXPECT_EQ(in_bash("zond trace sched:sched_swi"), "sched_switch\n");
  EXPECT_EQ(
      without_checkout("PATH=/run/installed/bin:$PATH zsh -fc 'compadd() { print -- ${@:#-*} }; PREFIX=sched:sched_swi;"
                       "words=(zond trace $PREFIX) CURRENT=3; fpath=(/run/installed/share/zsh/site-functions);"
                       "autoload _zond; _zond' | tr -d ' \\n'"),
      "sched:sched_switch");
}

}  // namespace
}  // namespace zond
