// Every command of README.md and docs/tutorial.md is run as it stands there.
#include <set>

#include "guest/support/documented_commands.h"
#include "guest/support/everyday_test.h"
#include "guest/support/help.h"

namespace zond {
namespace {

struct Example {
  std::string command;
  std::string shown;  // as its output
};

std::string without_comment(std::string_view line) { return std::string(trim(line.substr(0, line.find(" # ")))); }

// A command is a line of a ```sh block, or one that begins with "$ " in any other block, where its output follows.
// A page that has one anywhere else, where it would not be run, fails the test.
std::vector<Example> examples_of(const std::string& page) {
  const std::string text = read_file(page);
  std::vector<Example> examples;
  std::string_view fence;
  bool is_after_command = false;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("```")) {
      fence = fence.empty() ? line : "";
      is_after_command = false;
    } else if (fence.empty()) {
      EXPECT_FALSE(groups_of("(`|^ {4,})(\\$ |sudo |zond |scripts/)", std::string(line))) << "not run: " << line;
    } else if (fence == "```sh" || take_prefix(line, "$ ")) {
      examples.push_back({without_comment(line), ""});
      is_after_command = true;
    } else if (is_after_command) {
      examples.back().shown += std::string(line) + "\n";
    } else {
      ADD_FAILURE() << "neither a command nor its output: " << line;
    }
  }
  return examples;
}

void announce(const std::string& command) {
  std::printf("$ %s\n", command.c_str());
  std::fflush(stdout);
}

// Adds the script, and those that its code names.
void add_scripts_run_by(const std::string& script, std::set<std::string>& scripts) {
  if (!std::filesystem::is_regular_file(script) || !scripts.insert(script).second) return;
  const std::string text = read_file(script);
  for (const std::string_view line : split(text, '\n')) {
    for (const std::string_view word : split_words(line)) {
      if (word == "#") break;
      if (word.starts_with("scripts/")) add_scripts_run_by(std::string(word.substr(0, word.find(';'))), scripts);
    }
  }
}

// The pattern is what was planted. Both the README's output and the real one must have it.
struct KnownAnswer {
  std::string_view start_of_command;
  const char* steps;  // for the program that it runs or watches
  int status;
  const char* pattern;
};

constexpr KnownAnswer kReadmesAnswers[] = {
    // The emulator may hold up other calls as long as the planted five.
    {"zond slow ", "mutex", 0,
     "^handle: [1-9][0-9]? of 100 calls took over 100 ms: .*\n"
     " +[0-9.]+ ms  asleep on a lock, in pthread_mutex_lock <- handle .*\n +woken by flusher-[0-9]+, which was "},
    {"zond why ", "", 32,  // The status is that of mount.
     "^syscall:mount failed with EINVAL .*\n  it came from  do_move_mount.*\n     called by  "},
    {"zond graph ", "requests", 0,
     "\\|  handle\\(\\) \\{\n(.*\n)*.*\\|    sleep_ms\\(\\) \\{\n(.*\n)*.*\\|      nanosleep\\(\\) \\{\n(.*\n)*"
     ".*\\|        __x64_sys_clock_nanosleep\\(\\) \\{\n(.*\n)*.*\\| +schedule\\(\\)"},
    {"zond latency ", "", 0, "^Device +Hit .* Errors +Mostly\n254,16 +3 +449 us +2.00 ms +2.00 ms +1 +EIO$"},
};

class Manual : public EverydayTest {
 protected:
  std::string in_checkout(const std::string& path) const { return checkout_ / path; }

  static Outcome run_for(const KnownAnswer& answer, const std::string& command) {
    if (contains(command, " -p 917")) return RunningApp(answer.steps).watch(command);
    return run_program(as_script(command + " " + answer.steps));
  }

  // Fetches the page, and then presses Ctrl-C.
  static Outcome run_server(const std::string& command) {
    Process server(in_shell(command));
    server.wait_for("Ctrl-C");
    const Words address = groups_of("^http://(127.0.0.1:([0-9]+))(/.*)$", server.out()).value();
    EXPECT_THAT(shell("exec 3<>/dev/tcp/127.0.0.1/" + address[1] + "; printf 'GET " + address[2] +
                      " HTTP/1.0\\r\\nHost: " + address[0] + "\\r\\n\\r\\n' >&3; cat <&3"),
                testing::AllOf(testing::HasSubstr(" 200 OK"), testing::HasSubstr("<script")));
    return server.interrupt();
  }

  // The board is this guest, behind a stand-in for ssh. tests/remote has the real one.
  void add_board() {
    afterwards("rm -rf /run/.zond-agent ~/.cache/zond");
    shell(R"sh(mkdir bin; cat >bin/ssh <<'END'
#!/bin/sh
case "$*" in *' -V') exit 0 ;; esac
while [ "$1" != -- ]; do shift; done
echo "$2" >logins
shift 2
exec sh -c "$*"
END
chmod +x bin/ssh)sh");
  }
};

TEST_F(Manual, ReadmesAnswersAreWhatWasPlanted) {
  REQUIRES(Feature::btf, Feature::uprobes, Feature::kprobe_session, !Feature::preempt_rt);
  SAME_ON_ALL_KERNELS();
  shell("mkdir a b; cp " + program("timing/stalls") + " server; { echo 'My disk fails:'; sed 's/^/> /' " +
        in_checkout("tests/data/text/block-events.txt") + "; } >mail.txt");
  std::set<const KnownAnswer*> used;
  for (const Example& example : examples_of(in_checkout("README.md"))) {
    if (example.command.starts_with("scripts/")) continue;  // for the next case
    announce(example.command);
    const auto* answer = std::ranges::find_if(
        kReadmesAnswers, [&](const KnownAnswer& known) { return example.command.starts_with(known.start_of_command); });
    ASSERT_NE(answer, std::end(kReadmesAnswers)) << "no answer is known for " << example.command;
    used.insert(answer);
    EXPECT_TRUE(groups_of(answer->pattern, example.shown)) << "the README shows another answer:\n" << example.shown;
    const Outcome outcome = run_for(*answer, example.command);
    EXPECT_EQ(outcome.status, answer->status) << outcome;
    found_in(outcome, answer->pattern);
  }
  EXPECT_EQ(used.size(), std::size(kReadmesAnswers));
}

TEST_F(Manual, ReadmesScriptsAreRunByTheTestScript) {
  SAME_ON_ALL_KERNELS();
  std::filesystem::current_path(checkout_);
  std::set<std::string> tested;
  add_scripts_run_by("scripts/test", tested);
  std::set<std::string> shown;
  for (const Example& example : examples_of("README.md")) {
    if (example.command.starts_with("scripts/")) shown.insert(example.command);
  }
  EXPECT_THAT(shown, testing::Contains("scripts/test"));
  EXPECT_THAT(shown, testing::IsSubsetOf(tested));
}

// Numbers, flags and sizes differ from run to run, but each other word that it shows must be in the real output.
TEST_F(Manual, TutorialsCommandsWorkAndPrintWhatItShows) {
  REQUIRES(Feature::btf, Feature::hist_triggers, Feature::watchpoints);
  SAME_ON_ALL_KERNELS();
  add_board();
  for (const Example& example : examples_of(in_checkout("docs/tutorial.md"))) {
    const std::string& command = example.command;
    announce(command);
    const Outcome outcome = command.starts_with("zond ui ") ? run_server(command) : run_program(as_script(command));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("no hits")));
    const std::string shown = replaced(example.shown, "\n", " ");
    for (const std::string_view word : split_words(shown)) {
      const bool varies = word.size() < 3 || word.find_first_of("0123456789#.") != word.npos || word == "MiB)";
      EXPECT_TRUE(varies || contains(outcome.out + outcome.err, word)) << command << " lacks " << word << "\n"
                                                                       << outcome;
    }
  }
  EXPECT_EQ(read_file("logins"), "root@board\n");  // So the page was run to its last step.
}

TEST_F(Manual, EveryHelpEndsWithExamples) {
  SAME_ON_ALL_KERNELS();
  for (const std::string& verb : verbs_in(zond({"--help"}).out))
    EXPECT_THAT(zond({verb, "--help"}).out, testing::ContainsRegex("\nExamples:\n(  [^\n]*zond [^\n]*\n)+$")) << verb;
}

}  // namespace
}  // namespace zond
