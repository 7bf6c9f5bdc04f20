#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

class Manual : public GuestTest {};

// In docs/tutorial.md a line that begins with "$ " is a command, and the lines after it show what it prints. Numbers
// differ from run to run, but each word of those lines must be in the real output.
TEST_F(Manual, TutorialsCommandsWorkAndPrintWhatItShows) {
  REQUIRES(Feature::btf, Feature::hist_triggers, Feature::watchpoints);
  SAME_ON_ALL_KERNELS();
  afterwards("rm -rf /run/tutorial; echo 60 > /proc/sys/vm/swappiness");
  const std::string text = read_file("docs/tutorial.md");
  Outcome outcome;
  std::string command;
  int commands = 0;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("```")) {
      command.clear();
    } else if (take_prefix(line, "$ ")) {
      command = line;
      ++commands;
      std::printf("$ %s\n", command.c_str());
      std::fflush(stdout);
      outcome = run_program(
          {"bash", "-c", "mkdir -p /run/tutorial; cd /run/tutorial; PATH=" + built("") + ":$PATH; " + command});
      EXPECT_EQ(outcome.status, 0) << outcome;
      EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("no hits")));
    } else if (!command.empty()) {
      for (const std::string_view word : split_words(line)) {
        // Numbers, flags and the size of the symbols differ from run to run.
        const bool varies =
            word.size() < 3 || word.find_first_of("0123456789#.") != word.npos || word == "DBZff" || word == "MiB)";
        EXPECT_TRUE(varies || contains(outcome.out + outcome.err, word)) << command << " lacks " << word << "\n"
                                                                         << outcome;
      }
    }
  }
  EXPECT_GE(commands, 15);
}

TEST_F(Manual, EveryHelpEndsWithExamples) {
  SAME_ON_ALL_KERNELS();
  const std::string overview = zond({"--help"}).out;
  const size_t start = overview.find("Verbs:\n") + 7;
  const auto lines = split(std::string_view(overview).substr(start, overview.find("\n\n", start) - start), '\n');
  EXPECT_GE(lines.size(), 13U);
  for (const std::string_view line : lines) {
    const std::string verb(split_words(line).at(0));
    EXPECT_THAT(zond({verb, "--help"}).out, testing::ContainsRegex("\nExamples:\n(  [^\n]*zond [^\n]*\n)+$")) << verb;
  }
}

}  // namespace
}  // namespace zond
