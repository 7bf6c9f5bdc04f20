#include "guest/support/source_test.h"

namespace zond {
namespace {

using testing::HasSubstr;

class UserPrograms : public SourceTest {};
class Usdt : public SourceTest {};
class UserStack : public SourceTest {};

TEST_ON_BOTH_ENGINES(UserPrograms, HaveArgumentsMembersLocalsLinesAndInlinedCopiesByName) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  for (const std::string name : {"sample-O0", "sample-O2", "sample-split"}) {
    SCOPED_TRACE(name);
    const std::string app = program(name) + ":";
    const std::string line = app + line_of("sample.c", "AREA_LINE");
    const Outcome outcome = zond(
        {"trace", "--json",
         app +
             "area shape->name shape->colour shape->corners[1].y shape->tilt shape->sides shape->is_filled shape->tag "
             "shape->scale next=shape->next->name factor rounds table[2] $retval",
         app + "many $args", app + "by_value point.y ratio last $retval", app + "add amount",
         line + " width if width > 0", app + "nap milliseconds if duration > 15ms", "--", program(name)});
    const Json areas = fields(outcome, app + "area");
    ASSERT_EQ(areas.size(), 2) << outcome;
    EXPECT_EQ(areas[0],
              Json::parse(R"({"name":"box", "colour":-2, "y":9, "tilt":-3, "sides":17, "is_filled":1, "tag":"tagged",
                                        "scale":1.5, "next":"last", "factor":3, "rounds":41, "table":12, "ret":21})"));
    EXPECT_TRUE(areas[1]["next"].is_null()) << "it is behind a null pointer";
    EXPECT_EQ(
        outcome.only("event", app + "many")["fields"],
        Json::parse(R"({"a":97, "b":-2, "c":-3, "d":-4, "e":4000000000, "f":"sixth", "seventh":-7, "eighth":8})"));
    const Json ratio = name == "sample-O0" ? Json(2.5) : Json();  // Optimised, it is only in a floating-point register.
    EXPECT_EQ(outcome.only("event", app + "by_value")["fields"],
              Json({{"y", 4}, {"ratio", ratio}, {"last", 9}, {"ret", 18}}));
    EXPECT_EQ(fields(outcome, app + "add"), Json::parse(R"([{"amount":100}, {"amount":200}])"));
    EXPECT_EQ(outcome.only("event", line)["fields"]["width"], 7);
    EXPECT_GE(outcome.only("event", app + "nap")["duration_ns"], 20e6);
  }
}

// A return probe would turn each of the program's two exceptions into an abort.
TEST_F(UserPrograms, InCppAndRustAreCountedByNameAndMayThrow) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  for (const std::string name : {"server-O0", "server-O2"}) {
    SCOPED_TRACE(name);
    const std::string app = program(name) + ":";
    const std::string twice = app +
                              "a_namespace_with_a_name_that_is_long::and_another_inside_it_that_is_no_shorter::twice_"
                              "the_value_that_it_is_given";
    const Outcome outcome = zond({"count", "--json", app + "net::Connection::*", twice, app + "demo::*",
                                  app + "_ZN12_GLOBAL__N_16hiddenEv", "--", program(name)});
    const auto hits = [&](const std::string& function) { return outcome.only("count", app + function)["hits"]; };
    EXPECT_EQ(hits("net::Connection::send(int)"), 3);
    EXPECT_EQ(hits("net::Connection::send(char const*, int const&)"), 1);
    EXPECT_EQ(hits("net::Connection::receive"), 5);
    EXPECT_EQ(hits("net::Connection::check"), 8);
    EXPECT_EQ(hits("net::Connection::touch"), 1);
    EXPECT_EQ(hits("demo::parser::parse"), 1);
    EXPECT_EQ(hits("demo::lexer::next"), 1);
    EXPECT_EQ(hits("_ZN12_GLOBAL__N_16hiddenEv"), 1);
    EXPECT_EQ(outcome.only("count", twice)["hits"], 2);
    EXPECT_GT(outcome.only("count", app + "net::Connection::receive")["min_ns"], 0);
  }
  const std::string app = program("server-O2") + ":net::Connection::";
  const Outcome outcome =
      zond({"trace", "--json", app + "receive limit $retval",
            app + "\"send(char const*, int const&)\" text length port sent_", "--", program("server-O2")});
  EXPECT_EQ(fields(outcome, app + "receive"), Json::parse(R"([{"limit":-2, "ret":null}, {"limit":-1, "ret":null},
                            {"limit":0, "ret":2}, {"limit":1, "ret":4}, {"limit":2, "ret":6}])"));
  EXPECT_EQ(outcome.only("event", app + "send(char const*, int const&)")["fields"],
            Json::parse(R"({"text":"hello", "length":5, "port":8080, "sent_":6})"));
}

TEST_ON_BOTH_ENGINES(UserPrograms, InGoAreTimedWhileStacksMoveAndNeverCrash) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const std::string bare = program("gopher-bare") + ":main.";
  const Outcome counts = zond({"count", "--json", bare + "descend", bare + "finish", "--", program("gopher-bare")});
  EXPECT_EQ(counts.only("count", bare + "descend")["hits"], 400);
  EXPECT_GT(counts.only("count", bare + "descend")["min_ns"], 0);
  EXPECT_EQ(counts.only("count", bare + "finish")["hits"], 1);

  const std::string app = program("gopher") + ":main.";
  const Outcome outcome = zond({"trace", "--json", app + "greet $args $retval", app + "descend depth $retval",
                                app + "finish%return", "--", program("gopher")});
  ASSERT_EQ(outcome.rows("event", app + "greet").size(), 4);
  for (const Json& call : outcome.rows("event", app + "greet")) {
    EXPECT_EQ(call["fields"]["name"], "gopher");
    EXPECT_EQ(call["fields"]["ret"], 6);
    EXPECT_GE(call["duration_ns"], 1e6 * call["fields"]["milliseconds"].get<int>());
  }
  EXPECT_EQ(fields(outcome, app + "descend").size(), 400);
  for (const Json& call : fields(outcome, app + "descend")) ASSERT_EQ(call["ret"], call["depth"]);
  EXPECT_EQ(outcome.only("event", app + "finish")["unfinished"], "exited");
}

TEST_ON_BOTH_ENGINES(UserPrograms, InLibcMeetIfuncsVersionsAndAliases) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome =
      zond({"count", "--json", "libc:strlen $retval if ret == 41", "libc:realpath", "libc:realpath@GLIBC_2.2.5",
            "libc:*open", "libc:_setjmp", "libc:read len=%dx if len == 0x400", "--", program("sample-O2"), "libc"});
  EXPECT_EQ(outcome.only("count", "libc:strlen")["hits"], 100);
  EXPECT_EQ(outcome.only("count", "libc:realpath")["hits"], 3);
  EXPECT_THAT(outcome.err, HasSubstr("no hits for 'libc:realpath@GLIBC_2.2.5'"));
  EXPECT_EQ(outcome.only("count", "libc:open")["hits"], 6);
  EXPECT_TRUE(outcome.rows("count", "libc:__open").empty());
  EXPECT_EQ(outcome.only("count", "libc:_setjmp")["hits"], 2) << "one is the C library's own, before main";
  EXPECT_EQ(outcome.only("count", "libc:read")["hits"], 1);
}

TEST_ON_BOTH_ENGINES(UserPrograms, AreFoundThroughARunningProcessEvenWhenDeletedOrOddlyNamed) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  afterwards("rm -rf '/tmp/odd #name'");
  shell("mkdir '/tmp/odd #name'; cp " + program("sample-O2") + " '/tmp/odd #name/gone'; cp " + program("sample-O0") +
        " '/tmp/odd #name/app'");
  const Process gone({"/tmp/odd #name/gone", "forever"});
  wait_until("it runs",
             [&] { return contains(read_file("/proc/" + std::to_string(gone.pid()) + "/maps"), "libc.so"); });
  shell("rm '/tmp/odd #name/gone'");
  const auto tracer =
      start_zond({"trace", "gone:area shape->colour if colour == BLUE", "-p", std::to_string(gone.pid())});
  tracer->wait_for("colour=BLUE");
  EXPECT_EQ(tracer->interrupt().status, 0);
  EXPECT_EQ(zond({"count", "--json", "\"/tmp/odd #name/app\":area", "--", "/tmp/odd #name/app"}).only("count")["hits"],
            2);
}

TEST_F(UserPrograms, AreListedAndBadOnesAreRefusedBeforeAnythingIsAttached) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const std::string app = program("sample-O0") + ":";
  const Outcome listed = zond({"list", "--fields", app + "a*", app + "area:*", "usdt:" + program("sample-O0"),
                               program("server-O2") + ":*::send"});
  EXPECT_THAT(listed.out, HasSubstr("int area(const struct shape *shape, int factor)"));
  EXPECT_THAT(listed.out, HasSubstr(app + "add\n"));
  EXPECT_THAT(listed.out, HasSubstr(app + line_of("sample.c", "AREA_LINE") + "\n"));
  EXPECT_THAT(listed.out, HasSubstr(":sample:tick\n"));
  EXPECT_THAT(listed.out, HasSubstr(":\"net::Connection::send(char const*, int const&)\"\n"));

  afterwards("rm -f /tmp/cut");
  shell("head -c 9000 " + program("sample-O0") + " >/tmp/cut");
  expect_refusal({"/tmp/cut:area"}, "/tmp/cut is a damaged ELF file");
  expect_refusal({app + "area factor if facter > 1"}, "has no field 'facter'");
  expect_refusal({app + "area shape->colur"}, "did you mean colour?");
  expect_refusal({app + "area+2"}, "in the middle of an instruction");
  expect_refusal({app + "add $retval"}, "is inlined in 2 places");
  expect_refusal({program("sample-bare") + ":area"}, "it is stripped");
  expect_refusal({"libnothing:read"}, "nor a library of that name");
}

TEST_ON_BOTH_ENGINES(Usdt, FiresAtEverySiteWithTheRightValuesInLaterProcesses) {
  const std::string usdt = "usdt:" + program("sample-O2") + ":";
  const Outcome outcome = zond({"trace", "--json", usdt + "tick arg1 site=arg2:string", usdt + "sample:operands", "--",
                                "/bin/sh", "-c", program("sample-O2") + "; true"});
  EXPECT_EQ(fields(outcome, usdt + "tick"),
            Json::parse(R"([{"arg1":-2, "site":"first"}, {"arg1":-7, "site":"second"}])"));
  EXPECT_EQ(outcome.only("event", usdt + "sample:operands")["fields"],
            Json::parse(R"({"arg1":5, "arg2":11, "arg3":null, "arg4":41, "arg5":2})"));
  EXPECT_THAT(outcome.err, HasSubstr("cannot fetch the operand 8(%rsi,%rdi,8)"));
}

TEST_ON_BOTH_ENGINES(Usdt, OfPython) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const Outcome outcome =
      run_program({"env", "PATH=/usr/bin", built("zond"), "trace", "--json", "usdt:python3:gc__start if arg1 == 1",
                   "usdt:python3:import__find__load__start module=arg1:string", "--", "python3", "-SI", "-c",
                   "import gc; gc.disable(); [gc.collect(1) for _ in range(7)]; import errno"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.rows("event", "usdt:python3:gc__start").size(), 7);
  EXPECT_EQ(fields(outcome, "usdt:python3:import__find__load__start").back()["module"], "errno");
}

// The program is position-independent, has no frame pointers, and is gone long before its hits are read.
TEST_F(UserStack, StartsAtTheProbedFunctionAndReachesMain) {
  ON_OLDEST_AND_NEWEST();
  const std::string app = program("sample-split") + ":";
  const Outcome outcome = zond({"trace", "--json", "--user-stack", app + "leaf", app + "middle%return",
                                app + "outer%return", app + "add if amount == 200", "syscall:clock_nanosleep", "--",
                                "/bin/sh", "-c", program("sample-split") + "; true"});
  const Json leaf = outcome.only("event", app + "leaf");
  EXPECT_EQ(callers(leaf), "leaf middle outer run_round main");
  EXPECT_THAT(leaf["user_stack"][1].get<std::string>(), HasSubstr(" " + line_of("sample.c", "MIDDLE_LINE") + " "));
  EXPECT_EQ(callers(outcome.only("event", app + "middle")), "middle outer run_round main");
  EXPECT_EQ(callers(outcome.only("event", app + "add")), "add second_user run_round main");
  EXPECT_THAT(callers(outcome.only("event", "syscall:clock_nanosleep")),
              testing::EndsWith("usleep nap run_round main"));
}

// With so small a buffer many samples are lost.
TEST_F(UserStack, IsNeverThatOfAnotherHit) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  const std::string numbered = program("sample-O2") + ":numbered";
  const Outcome outcome = zond({"trace", "--json", "--user-stack", "-b", "256K", numbered + " number",
                                "syscall:getpgid number=pid", "--", program("sample-O2"), "stacks"});
  const std::vector<Json> hits = outcome.rows("event");
  ASSERT_EQ(hits.size(), 2000);
  size_t with_stack = 0;
  for (const Json& hit : hits) {
    if (!hit.contains("user_stack")) continue;
    ++with_stack;
    const bool is_even = hit["fields"]["number"].get<int>() % 2 == 0;
    ASSERT_THAT(callers(hit), testing::EndsWith(is_even ? "numbered from_even main" : "numbered from_odd main")) << hit;
  }
  EXPECT_GE(with_stack, 10);
  if (with_stack < hits.size()) {
    EXPECT_THAT(outcome.err, HasSubstr("no user stack for " + std::to_string(hits.size() - with_stack) + " hit"));
  }
}

TEST_F(UserStack, OfARunningProcessIsKeptInARecording) {
  REQUIRES(Feature::uprobes);
  SAME_ON_ALL_KERNELS();
  afterwards("rm -f /tmp/app /tmp/stacks.dat");
  shell("cp " + program("sample-O2") + " /tmp/app");
  {
    const Process app({"/tmp/app", "forever"});
    wait_until("it runs",
               [&] { return contains(read_file("/proc/" + std::to_string(app.pid()) + "/maps"), "libc.so"); });
    const auto tracer =
        start_zond({"trace", "libc:usleep us=%di if us == 20000", "app:area shape->colour shape->next->name $retval",
                    "--user-stack", "-p", std::to_string(app.pid()), "--save", "/tmp/stacks.dat"});
    tracer->wait_for("colour=BLUE name=\"last\" ret=21");
    tracer->wait_for(" => nap+");
    EXPECT_EQ(tracer->interrupt().status, 0);
  }
  shell("rm /tmp/app");
  const Outcome report = zond({"report", "--json", "/tmp/stacks.dat"});
  ASSERT_FALSE(report.rows("event", "libc:usleep").empty()) << report;
  for (const Json& hit : report.rows("event", "libc:usleep")) EXPECT_EQ(callers(hit), "usleep nap run_round main");
  const Outcome filtered = zond({"report", "/tmp/stacks.dat", "--filter", "colour == BLUE"});
  EXPECT_THAT(filtered.out, HasSubstr("colour=BLUE name=\"last\" ret=21"));
  EXPECT_THAT(filtered.out, testing::Not(HasSubstr("colour=RED")));
}

}  // namespace
}  // namespace zond
