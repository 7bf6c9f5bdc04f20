// Probes and conditions made from a seed. Each program must pass the verifier, and agree with the host.
#include <random>

#include "guest/support/source_test.h"

namespace zond {
namespace {

// A place with its values, and constants that some of the workload's calls have for each.
struct Subject {
  std::string probe;
  std::map<std::string, Words> numbers;
  std::map<std::string, Words> texts;
};

class Generator {
 public:
  explicit Generator(const std::string& seed) {
    std::seed_seq sequence(seed.begin(), seed.end());
    random_.seed(sequence);
  }

  std::string probe(const Subject& subject) { return subject.probe + " if " + condition(subject, 2); }

  std::string key(const Subject& subject) { return one_of(random_() % 2 == 0 ? subject.texts : subject.numbers).first; }
  std::string number(const Subject& subject) { return one_of(subject.numbers).first; }

 private:
  template <typename Range>
  const typename Range::value_type& one_of(const Range& range) {
    return *std::next(range.begin(), static_cast<ptrdiff_t>(random_() % range.size()));
  }

  std::string condition(const Subject& subject, int depth) {
    const uint64_t shape = depth == 0 ? 4 + random_() % 3 : random_() % 7;
    if (shape == 0) return "!(" + condition(subject, depth - 1) + ")";
    if (shape < 4) {
      const std::string left = condition(subject, depth - 1);
      return "(" + left + (shape == 1 ? ") && (" : ") || (") + condition(subject, depth - 1) + ")";
    }
    const bool is_text = shape == 4;
    const auto& [name, constants] = one_of(is_text ? subject.texts : subject.numbers);
    const std::string relation =
        one_of(is_text ? Words{"==", "!=", "~", "~"} : Words{"==", "!=", "<", "<=", ">", ">=", "&"});
    return name + " " + relation + " " + (is_text ? '"' + one_of(constants) + '"' : one_of(constants));
  }

  std::mt19937_64 random_;
};

const std::vector<Subject>& subjects() {
  const Words paths = {"/dev/null", "/dev/nul", "/dev/*", "*passwd", "*/*/*",
                       "/dev/nul?", "*[a-e]*o", "[!/]*",  "!*l",     "*"};
  const Words names = {"calls", "passwd", "/dev/*", "*l*", "/no/such[1]"};
  const Words results = {"0", "3", "4", "-2", "-9", "-20", "-22", "0x10000000000"};
  static const std::vector<Subject> kSubjects = {
      {"syscall:openat",
       {{"dfd", {"-100", "3", "-7", "0"}}, {"flags", {"0", "1", "0x80000", "0x10000"}}, {"ret", results}},
       {{"filename", paths}, {"comm", names}}},
      {"do_sys_openat2 dfd filename how->flags low=$arg1:u8 $retval",
       {{"dfd", {"-100", "3", "-7"}},
        {"flags", {"0x8000", "1", "0x80000"}},
        {"low", {"156", "3", "249"}},
        {"ret", results}},
       {{"filename", paths}, {"comm", names}}},
      {"syscall:lseek",
       {{"fd", {"-1", "4"}}, {"offset", {"-5", "3", "0x10000000000"}}, {"whence", {"0", "1"}}, {"ret", results}},
       {{"comm", names}}},
      {workload("calls") + ":lseek fd=%di:s32 offset=%si:s64 whence=%dx:u16",
       {{"fd", {"-1", "4"}}, {"offset", {"-5", "3", "0x10000000000"}}, {"whence", {"0", "1"}}},
       {{"comm", names}}},
  };
  return kSubjects;
}

class BpfProperty : public SourceTest {
 protected:
  void SetUp() override {
    SourceTest::SetUp();
    REQUIRES(Feature::btf, !Feature::preempt_rt);
  }

  static std::string seed() {
    const char* given = std::getenv("ZOND_STRESS_SEED");
    return std::string(given != nullptr ? given : "1") + " on " + std::getenv("GUEST_KERNEL");
  }

  static Outcome run(const Words& arguments) {
    return zond(arguments + Words{"--json", "--", workload("calls"), "varied"});
  }

  static std::map<std::string, int> hits_by_probe(const Outcome& outcome) {
    std::map<std::string, int> hits;
    for (const Json& row : outcome.rows("count")) hits[row["probe"]] += row["hits"].get<int>();
    return hits;
  }

  Generator generate_{seed()};
};

TEST_F(BpfProperty, ConditionsChooseTheHitsThatTheHostChooses) {
  SAME_ON_ALL_KERNELS();
  SCOPED_TRACE("seed " + seed());
  Words probes;
  for (const Subject& subject : subjects()) {
    for (int i = 0; i < 6; ++i) probes.push_back(generate_.probe(subject));
  }
  // The exec's own rename is where the capture begins.
  const std::string renames =
      generate_.probe({"", {{"oom_score_adj", {"0", "-1"}}}, {{"newcomm", {"/dev/*", "passwd", "*l"}}}});
  probes.push_back("task:task_rename if oldcomm != \"zond-agent\" && (" + renames.substr(4) + ")");
  // With a recording to save, tracefs leaves all to the host.
  const auto expected = hits_by_probe(run(Words{"count", "--engine", "tracefs", "--save", "/dev/null"} + probes));
  EXPECT_GT(expected.size(), 8U) << "most conditions hold for some calls";
  EXPECT_EQ(hits_by_probe(run(Words{"count", "--engine", "bpf"} + probes)), expected);
  EXPECT_EQ(hits_by_probe(run(Words{"count", "--engine", "bpf", "--save", "/dev/null"} + probes)), expected)
      << "as events";
}

TEST_F(BpfProperty, HistogramsAreThoseOfTheHost) {
  SAME_ON_ALL_KERNELS();
  for (const Subject& subject : subjects()) {
    const std::string probe = generate_.probe(subject);
    const std::string first_key = generate_.key(subject);
    const std::string second_key = generate_.key(subject);
    const Words question = {"hist", probe + " || comm == calls",
                            "--by", first_key + (second_key == first_key ? "" : "," + second_key),
                            "--of", generate_.number(subject)};
    SCOPED_TRACE("seed " + seed() + ": " + join(question, " "));
    const Outcome in_kernel = run(question + Words{"--engine", "bpf"});
    EXPECT_EQ(in_kernel.only("aggregation")["where"], "kernel");
    EXPECT_THAT(in_kernel.rows("bucket"), testing::Not(testing::IsEmpty()));
    EXPECT_EQ(in_kernel.rows("bucket"),
              run(question + Words{"--engine", "host", "--engine", "tracefs"}).rows("bucket"));
  }
}

}  // namespace
}  // namespace zond
