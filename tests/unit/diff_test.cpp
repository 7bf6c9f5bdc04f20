#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "analysis/diff/comparison.h"
#include "base/file.h"
#include "unit/support/program_test.h"
#include "write_file.h"

namespace zond {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// function_graph's text for a tree such as "a( b:5 c( d:1 ) )", with each leaf's microseconds. Any other call has 1 of
// its own.
std::string graph_text(std::string_view tree, int times = 1) {
  std::string text;
  std::vector<double> open;
  for (std::string_view word : split_words(tree)) {
    if (word.ends_with('(')) {
      text += fmt::format(" 0)               |  {:{}}{}) {{\n", "", 2 * open.size(), word);
      open.push_back(1);
      continue;
    }
    const std::string_view name = take_until(word, ':');
    const double us = name == ")" ? open.back() : std::stod(std::string(word));
    if (name == ")") open.pop_back();
    if (!open.empty()) open.back() += us;
    text += fmt::format(" 0)   {:8.3f} us |  {:{}}{}\n", us, "", 2 * open.size(),
                        name == ")" ? "}" : std::string(name) + "();");
  }
  return join(std::vector(times, text), "");
}

// That many hits of `tick`, and a tenth as many of `tock`, in that many seconds.
std::string events_text(int hits, int seconds) {
  std::string text;
  for (int i = 0; i < hits; ++i) {
    const std::string head = fmt::format(" a-7 [000] ..... {:.6f}: ", 1 + 1.0 * seconds * i / (hits - 1));
    text += head + "tick: n=1\n" + (i % 10 == 0 ? head + "tock: n=1\n" : "");
  }
  return text;
}

class Diff : public ProgramTest {
 protected:
  std::string diff(const std::string& before, const std::string& after, const std::string& options = "") {
    write_file(folder.path("good"), before);
    write_file(folder.path("bad"), after);
    return zond("diff good bad " + options);
  }

  static std::vector<Json> rows(const std::string& lines, std::string_view type) {
    std::vector<Json> all;
    for (const std::string_view line : split(lines, '\n')) {
      if (Json row = Json::parse(line); row["type"] == type) all.push_back(std::move(row));
    }
    return all;
  }
};

TEST_F(Diff, RanksBySelfTimeWithClonesAndMachinesFolded) {
  const std::string json = diff(graph_text("__x64_sys_read( copy.isra.0( copy.part.1:9 ) check:50 old:3 )", 20),
                                graph_text("__arm64_sys_read( copy:40 check:52 fresh:20 )", 20), "--json");
  const std::vector<Json> changes = rows(json, "change");
  ASSERT_EQ(changes.size(), 5U) << json;
  EXPECT_EQ(changes[0], Json::parse(R"({"type":"change","name":"copy","significant":true,"change_ns":600000,
      "before":{"hits":20,"total_ns":200000,"self_ns":200000},"after":{"hits":20,"total_ns":800000,"self_ns":800000}})"));
  EXPECT_EQ(Json({changes[1]["name"], changes[1]["before"], changes[1]["significant"]}),
            Json({"fresh", nullptr, true}));
  EXPECT_EQ(Json({changes[2]["name"], changes[2]["after"]}), Json::parse(R"(["old",null])"));
  EXPECT_EQ(Json({changes[3]["name"], changes[3]["significant"]}), Json::parse(R"(["check",false])"));
  EXPECT_THAT(zond("diff good bad"), AllOf(HasSubstr("only in good: old\n"), HasSubstr("only in bad: fresh\n")));
}

TEST_F(Diff, TellsASlowerMachineFromASlowerFunction) {
  EXPECT_THAT(diff(graph_text("a:10 b:10 c:10 d:10", 20), graph_text("a:15 b:15 c:16 d:40", 20)),
              AllOf(testing::ContainsRegex("\n\\* [^\n]* d\n"), HasSubstr("* 1 significant change\n"),
                    HasSubstr("most functions take at least 1.5")));
  EXPECT_THAT(diff(graph_text("a:10 b:10 c:10", 20), graph_text("a:10 b:20 c:20", 20)),
              HasSubstr("* 2 significant changes"));
}

TEST_F(Diff, FindsWhereTwoGraphsPart) {
  const std::string usual = graph_text("open( lookup( walk:1 ) grant:1 )", 9);
  const std::string good = graph_text("open( lookup( walk:1 read_link:1 walk:1 ) grant:1 )");
  const std::string bad = graph_text("open( lookup( walk:1 read_link:1 ) release:1 )");
  EXPECT_EQ(rows(diff(usual + good, usual + bad + usual, "--json"), "divergence"),
            std::vector{Json::parse(R"({"type":"divergence","chain":["open","lookup"],"before":"walk","after":"return",
                                        "last_common":"read_link","before_calls":1,"after_calls":1})")});
  EXPECT_THAT(zond("diff good bad"), HasSubstr("   chain  open > lookup\n  before  call walk, in 1 of 10 calls\n"
                                               "   after  return, in 1 of 19 calls\n"));
  EXPECT_EQ(rows(diff(usual + good, usual, "--json"), "divergence").at(0)["before"], "read_link");
}

TEST_F(Diff, TellsErrorsApartButNotAddresses) {
  const auto returning = [](const char* result) {
    return fmt::format(
        " 0)               |  open() {{\n 0)   1.000 us    |    find(); /* = {} */\n"
        " 0)   2.000 us    |  }} /* open = 0x0 */\n",
        result);
  };
  EXPECT_THAT(rows(diff(returning("0xffff888001"), returning("0xffff888777"), "--json"), "divergence"), IsEmpty());
  EXPECT_THAT(diff(returning("0xffff888001"), returning("-2")), HasSubstr("after  return -2 (ENOENT)"));
}

TEST_F(Diff, TakesInterruptsAndSchedulingForNoDifference) {
  const std::string json =
      diff(graph_text("read( lock:1 copy:5 kmem_cache_alloc:1 )", 30),
           graph_text("read( smp_apic_timer_interrupt( tick:90 ) lock( rcu_note_context_switch:1 _raw_spin_lock:1 "
                      "pick_task_fair:9 finish_task_switch.isra.0:70 ) preempt_schedule:80 copy:5 kmem_cache_alloc( "
                      "refill:0.01 ) )",
                      30),
           "--json");
  EXPECT_THAT(rows(json, "divergence"), IsEmpty());
  EXPECT_THAT(json, Not(HasSubstr(R"("significant":true)")));
}

TEST_F(Diff, SaysWhetherItHasScaled) {
  const std::string steady = diff(events_text(1000, 1), events_text(3000, 3), "--json");
  EXPECT_NEAR(rows(steady, "comparison").at(0)["scale"].get<double>(), 1.0 / 3, 1e-6);
  EXPECT_THAT(steady, Not(HasSubstr(R"("significant":true)")));
  EXPECT_THAT(zond("diff good bad"), HasSubstr("bad is scaled by 0.333, to the length of good"));
  EXPECT_THAT(zond("diff good bad --scale never"), HasSubstr("* 2 significant changes"));
  EXPECT_THAT(diff(events_text(1000, 1), events_text(1000, 3)), HasSubstr("not scaled: the two have done the same"));
  EXPECT_THAT(diff(graph_text("a( b:1 )", 5), graph_text("a( b:1 )", 20)),
              HasSubstr("scaled by 0.25, to the number of root calls"));
}

TEST_F(Diff, DrawsWhatHasGrownAndWhatIsGone) {
  diff(graph_text("a( same:5 gone:10 <b>:1 )"), graph_text("a( same:5 <b>:21 )"), "-o change.svg");
  const std::string picture = read_file(folder.path("change.svg"));
  EXPECT_THAT(picture, HasSubstr("<title>gone: 10.0 us before and 0 ns after, self 10.0 us and 0 ns</title>"
                                 R"(<rect width="100%" height="100%" rx="2" fill="hsl(220,)"));
  EXPECT_THAT(picture, testing::ContainsRegex("<title>same[^/]*/title><rect [^>]*hsl.0,0%"));
  EXPECT_THAT(picture, Not(HasSubstr("<b>")));
}

TEST_F(Diff, SaysWhatEachHoldsIfNothingIsInBoth) {
  EXPECT_EQ(diff(graph_text("open( walk:1 )"), events_text(20, 1)),
            "zond: the two recordings have nothing in common\n  good has call graphs of open\n"
            "  bad has hits of tick, tock\nstatus 1\n");
  EXPECT_THAT(zond("diff missing bad"), AllOf(HasSubstr("missing"), HasSubstr("status 1")));
  EXPECT_THAT(zond("diff good"), HasSubstr("expected two recordings"));
}

// Twelve functions with skewed times, fifty spells in some of which all calls are slow, rare stalls, and counts that
// vary by chance. The whole run is up to 60% slower. The first function takes `slowdown` times as long.
Run noisy_run(uint64_t seed, double calls, double slowdown) {
  std::mt19937_64 random(seed);
  const auto chance = [&] { return std::uniform_real_distribution<>()(random); };
  Run run{.is_of_command = true};
  const double speed = 1 + 0.6 * chance();
  for (int number = 0; number < 12; ++number) {
    RunFunction& function = run.functions[std::to_string(number)];
    function.own_hits = function.hits = std::poisson_distribution<uint64_t>(calls / (1 + number))(random);
    function.is_timed = true;
    std::lognormal_distribution<> cost(8 + number % 3, 0.2 + 0.1 * (number % 7));
    double spell = 1;
    for (uint64_t call = 0; call < function.hits; ++call) {
      if (chance() * static_cast<double>(function.hits) < 50) spell = chance() < 0.2 ? 2 : 1;
      const auto ns = static_cast<uint64_t>(cost(random) * speed * spell * (number == 0 ? slowdown : 1) +
                                            (chance() < 0.001 ? 4e6 : 0));
      function.costs.add(ns);
      function.self += ns;
    }
  }
  return run;
}

// The first function has `growth` times its usual share.
Run sampled_run(uint64_t seed, double samples, uint64_t period_ns, double growth) {
  std::mt19937_64 random(seed);
  Run run{.kind = Run::Kind::profile, .measure = {true, "sample", "cpu"}, .is_of_command = true};
  for (int number = 0; number < 30; ++number) {
    RunFunction& function = run.functions[std::to_string(number)];
    function.own_hits = function.hits =
        std::poisson_distribution<uint64_t>(samples / 4 / (1 + number) * (number == 0 ? growth : 1))(random);
    function.is_timed = true;
    function.self = function.hits * period_ns;
    function.cost_sums = {function.hits, function.self};
  }
  return run;
}

std::vector<std::string> significant(const Run& before, const Run& after) {
  std::vector<std::string> keys;
  const RunComparison comparison = *compare(before, after, DiffQuestion::Scaling::automatic);
  for (const auto& [key, function] : after.functions) {
    if (std::ranges::find(comparison.changes, &function, &Change::after)->is_significant) keys.push_back(key);
  }
  return keys;
}

TEST(Significance, TwoRunsOfOneWorkloadGiveNone) {
  for (uint64_t seed = 0; seed < 1000; seed += 2) {
    const double size = std::array{4, 30, 300, 3000}[seed / 2 % 4];
    EXPECT_THAT(significant(noisy_run(seed, size, 1), noisy_run(seed + 1, size, 1)), IsEmpty()) << seed;
    EXPECT_THAT(significant(sampled_run(seed, size, 500, 1), sampled_run(seed + 1, 5 * size, 100, 1)), IsEmpty())
        << seed;
  }
}

TEST(Significance, ARealChangeIsFoundThroughTheSameNoise) {
  int found = 0;
  for (uint64_t seed = 0; seed < 200; seed += 2) {
    found +=
        significant(noisy_run(seed, 3000, 1), noisy_run(seed + 1, 3000, 6)) == std::vector<std::string>{"0"} ? 1 : 0;
    EXPECT_THAT(significant(sampled_run(seed, 1000, 100, 1), sampled_run(seed + 1, 1000, 100, 2)),
                testing::ElementsAre("0"))
        << seed;
  }
  EXPECT_GE(found, 90);
}

}  // namespace
}  // namespace zond
