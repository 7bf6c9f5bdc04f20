// Today's strace and zond watch the same run of a program.
#include <map>

#include "guest/support/everyday_test.h"
#include "guest/support/pattern.h"

namespace zond {
namespace {

class Strace : public EverydayTest {
 protected:
  // Each thread's calls are the same, in the same order, and zond's line has the facts of strace's.
  static void compare(const std::string& root, const Words& command, size_t least_calls) {
    const Outcome outcome = zond(Words{"trace", "syscall:*", "--decode", "--", "chroot", root, "env", "-C", kFolder,
                                       "strace", "-ff", "-yy", "-qq", "-e", "signal=none", "-o", "calls"} +
                                 command);
    std::map<std::string, Words> ours;
    for (const std::string_view line : split(outcome.out, '\n')) {
      if (const auto parts = groups_of("-([0-9]+) +\\[[0-9]+\\] [^:]*: syscall:(.*)", std::string(line)))
        ours[parts->at(0)].push_back(parts->at(1));
    }
    size_t compared = 0;
    for (const auto& file : std::filesystem::directory_iterator(kFolder)) {
      if (file.path().stem() != "calls") continue;
      const std::string text = read_file(file.path());
      const auto theirs = split(trim(text), '\n');
      const Words& calls = ours[file.path().extension().string().substr(1)];
      ASSERT_GE(calls.size(), theirs.size()) << file.path() << "\n" << outcome.err;
      // zond also sees what strace's child does before strace begins to watch it.
      const size_t skipped = calls.size() - theirs.size();
      for (size_t i = 0; i < theirs.size(); ++i) compare_call(std::string(theirs[i]), calls[skipped + i]);
      compared += theirs.size();
    }
    std::printf("%zu calls compared\n", compared);
    EXPECT_GE(compared, least_calls);
  }

 private:
  static void compare_call(std::string theirs, const std::string& ours) {
    const std::string name = theirs.substr(0, theirs.find('('));
    ASSERT_EQ(name, ours.substr(0, ours.find(':'))) << theirs << "\n" << ours;
    const std::string whole = theirs;
    if (const auto address = groups_of(R"re(htons\(([0-9]+)\), sin_addr=inet_addr\("([0-9.]+))re", theirs)) {
      EXPECT_THAT(ours, testing::HasSubstr("=" + address->at(1) + ":" + address->at(0) + " ")) << whole;
    }
    if (const auto path = groups_of(R"re(sun_path="([^"]*))re", theirs)) {
      EXPECT_THAT(ours, testing::HasSubstr("=" + path->at(0) + " ")) << whole;
    }
    for (const char* pattern : kOnlyInStrace) {
      while (const auto part = groups_of(pattern, theirs)) theirs.erase(theirs.find(part->at(0)), part->at(0).size());
    }
    if (const auto result = groups_of(" = ([0-9]+|0x[0-9a-f]+)(<.*)?$", theirs)) {
      const auto own = groups_of(" ret=([0-9]+|0x[0-9a-f]+)", ours);
      EXPECT_TRUE(own && std::stoull(own->at(0), nullptr, 0) == std::stoull(result->at(0), nullptr, 0)) << whole << "\n"
                                                                                                        << ours;
    }
    // A text, what a descriptor is, or a constant.
    const std::string fact = R"(("([^"\]|\\.)*"|<[^ ]+>|\b[A-Z][A-Z0-9_]{2,}\b))";
    while (const auto found = groups_of(fact, theirs)) {
      const std::string& text = found->at(0);
      EXPECT_TRUE(contains(ours, text)) << text << " of\n" << whole << "\nis not in\n" << ours;
      theirs.erase(0, theirs.find(text) + text.size());
    }
  }

  // What docs/probes.md says that zond does not show, or shows in another way.
  static constexpr std::array kOnlyInStrace = {
      R"(( \([A-Z][^)]*\))$)",  // the words for an error
      R"(^rt_sigreturn(.+))",   // Its result is that of the call which the signal interrupted.
      R"(^rseq\((\{.*\}))",
      R"(^getrandom\(("[^"]*"))",
      R"(^llistxattr\("[^"]*", ("[^"]*"))",
      R"(^pipe2\(\[[0-9]+(<.*>))",
      R"((AT_STATX_SYNC_AS_STAT|stx_mask=[^ ]*|stx_attributes=[^ ]*))",
      R"((MAP_DROPPABLE))",  // It is newer than Debian 12's headers.
      R"((<char [0-9:]+>|<UNIX[^>]*>))",
      R"((<TCP:\[[0-9]+\]>))",  // strace has not found the endpoints, which zond has.
      R"((\{sa_family=[^}]*\}))",
  };
};

TEST_F(Strace, AgreesOnAShellPipelineAPythonStartAndTcp) {
  REQUIRES(Feature::btf);
  SAME_ON_ALL_KERNELS();
  const std::string root = mount_peers();
  SKIP_WITHOUT_PEERS(root);
  compare(root, {"sh", "-c", "ls -l /etc|sort|head>a;cat b||:"}, 300);
  shell("rm calls.*");
  compare(root, {"python3", "-c", "pass"}, 200);
  shell("rm calls.*");
  compare(root, {"./app", "tcp", "files", "children"}, 60);
}

}  // namespace
}  // namespace zond
