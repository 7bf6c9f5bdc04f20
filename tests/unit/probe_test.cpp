#include "probe/probe.h"
#include "probe/operand.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/strings.h"
#include "probe/condition.h"
#include "probe/function_pattern.h"

namespace zond {
namespace {

std::string refusal_of_probe(std::string_view text) {
  try {
    Probe::parse(text);
  } catch (const UsageError& error) {
    return error.what() + ("\n" + error.hint());
  }
  return "accepted";
}

TEST(Probe, TakesPlaceValuesAndConditionApart) {
  const Probe probe = Probe::parse(" vfs_read+0x10 len=%dx +4($stack):u32 how->flags $retval  if len == 0x400 ");
  EXPECT_EQ(probe.where, "vfs_read");
  EXPECT_EQ(probe.offset, 16U);
  EXPECT_EQ(probe.condition, "len == 0x400");
  std::vector<std::string> values;
  values.reserve(probe.values.size());
  for (const Value& value : probe.values) values.push_back(value.name + "|" + value.expression + "|" + value.type);
  EXPECT_THAT(values, testing::ElementsAre("len|%dx|", "stack|+4($stack)|u32", "flags|how->flags|", "ret|$retval|"));
}

TEST(Probe, TakesTheKernelsOwnSyntax) {
  const Probe probe = Probe::parse("r64:group/mine vfs_read $retval");
  EXPECT_TRUE(probe.at_return);
  EXPECT_EQ(probe.raw->name, "mine");
  EXPECT_EQ(probe.raw->max_active, 64U);
  EXPECT_EQ(probe.values.at(0).name, "arg1");
  EXPECT_FALSE(Probe::parse("r8169:rtl_open").raw) << "a module";
  EXPECT_FALSE(Probe::parse("r128:open if cpu == 0").raw);
}

TEST(Probe, KeepsPlusSignsAndSpacesOfNames) {
  EXPECT_EQ(Probe::parse("libstdc++:f").where, "libstdc++:f");
  EXPECT_EQ(Probe::parse(R"(./app:"operator new"%return)").where, "./app:operator new");
}

TEST(Probe, PointsAtItsFault) {
  EXPECT_THAT(refusal_of_probe("f a=%di a=%si"),
              testing::EndsWith("two values are named 'a'\nf a=%di a=%si\n        ^"));
  EXPECT_THAT(refusal_of_probe("f if a = 1"), testing::EndsWith("a = 1\n  ^"));
  for (const char* text : {"", "p:name", "p:9 f", "f+0xZ", "f+4%return", "f x=", "f %di:", "f if", "f if (a == 1",
                           "f \"a", "f if a == 1)", "f if a < \"s\"", "f if duration > 1parsec", "f %di#"}) {
    EXPECT_NE(refusal_of_probe(text), "accepted") << text;
  }
}

TEST(Probe, CannotSmuggleASecondCommandIntoTracefs) {
  EXPECT_THAT(refusal_of_probe("p:a f\n-:theirs/probe"), testing::HasSubstr("line break"));
}

TEST(Probe, RefusesWhatIsPastItsLimits) {
  std::string many_values = "f";
  for (int i = 0; i < 129; ++i) many_values += " %di";
  EXPECT_THAT(refusal_of_probe(many_values), testing::HasSubstr("at most 128 values"));
  EXPECT_THAT(refusal_of_probe(std::string(4001, 'f')), testing::HasSubstr("at most 4000 characters"));
  EXPECT_THAT(refusal_of_probe("f if " + std::string(33, '!') + "a == 1"), testing::HasSubstr("more than 32 deep"));
}

TEST(Probe, AnyTextIsParsedOrRefused) {
  const auto piece = rc::gen::element<std::string>("p:", "r", "f", " ", " if ", "+", "1", "%return", "=", ":", "\"",
                                                   "(", ")", "&&", "==", "$retval", "!", "duration", "ms");
  EXPECT_TRUE(rc::check([&] {
    std::string text;
    for (const std::string& part : *rc::gen::container<std::vector<std::string>>(piece)) text += part;
    const std::string refusal = refusal_of_probe(text);
    const bool is_explained = refusal.starts_with("bad ") || contains(refusal, "may have at most");
    const bool is_sound = refusal == "accepted" ? Probe::parse(text).typed == trim(text) : is_explained;
    RC_ASSERT(is_sound);
  }));
}

TEST(Condition, BindsAndTighterThanOr) {
  const Condition condition = Condition::parse("a==-1||!(b & 0x10)&&name ~ 'x\"*'");
  EXPECT_EQ(condition.to_kernel_filter(), "(a == -1) || ((!(b & 0x10)) && (name ~ 'x\"*'))");
  EXPECT_THAT(condition.fields(), testing::ElementsAre("a", "b", "name"));
  EXPECT_EQ(Condition::parse("duration >= 1.5ms").comparison.number, 1'500'000U);
  EXPECT_EQ(Condition::parse("mode == 0644").comparison.number, 0644U);
}

TEST(FunctionPattern, MatchesClonesAndModules) {
  EXPECT_TRUE(FunctionPattern("f").matches("f.isra.0", ""));
  EXPECT_TRUE(FunctionPattern("*_rcv").matches("ip_rcv.part.0", ""));
  EXPECT_FALSE(FunctionPattern("f").matches("f.isra.0.cold", ""));
  EXPECT_FALSE(FunctionPattern("*f").matches("__pfx_f", ""));
  EXPECT_TRUE(FunctionPattern("*:mod:trace-printk").matches("f", "trace_printk"));
  EXPECT_TRUE(FunctionPattern("kernel:ext4:f").matches("f", "ext4"));
  EXPECT_FALSE(FunctionPattern("f:mod:*").matches("f", ""));
}

TEST(Operand, KnowsItsBaseAndEachLoad) {
  const Operand operand = Operand::parse("-0x10(+u8($arg2))");
  EXPECT_EQ(operand.base, Operand::Base::argument);
  EXPECT_EQ(operand.number, 2U);
  ASSERT_EQ(operand.loads.size(), 2U);
  EXPECT_EQ(operand.loads[0].offset, 8);
  EXPECT_EQ(operand.loads[1].offset, -16);
  EXPECT_EQ(operand.based_on(Operand::of_register("si").load(4)).text(), "-0x10(+u8(+4(%si)))");
}

TEST(Operand, GivesBackWhatWasTyped) {
  for (const char* typed : {"%di", "$stack", "$stack3", "$retval", "$comm", "@jiffies", "@jiffies+8", "@0xffff8000",
                            "@+0x4010", "+0(@current_task-4)", "\\1", "+x(%di)", "()"}) {
    EXPECT_EQ(Operand::parse(typed).text(), typed);
  }
}

}  // namespace
}  // namespace zond
