#include <gtest/gtest.h>
#include <wordexp.h>

#include "base/strings.h"
#include "cli/command_line.h"
#include "output/diagnostics.h"
#include "output/tool_writers.h"
#include "run/live_source.h"
#include "unit/support/described_kernel.h"
#include "unit/support/test_data.h"
#include "write_file.h"

namespace zond {
namespace {

std::vector<std::string> arguments_of(const std::string& line) {
  wordexp_t words{};
  EXPECT_EQ(::wordexp(("zond " + line).c_str(), &words, WRDE_NOCMD), 0) << line;
  std::vector<std::string> arguments(words.we_wordv, words.we_wordv + words.we_wordc);
  ::wordfree(&words);
  return arguments;
}

// What `zond LINE --dry-run` prints on stderr and stdout.
std::string dry_run(const std::string& kernel, const std::string& line) {
  const Fd printed = make_memory_file("", "the plan");
  send_diagnostics_to([&](const Diagnostic& told) { print_diagnostic(printed.get(), told); });
  try {
    Output output(printed.get(), Format::text);
    const auto settings = std::get<RunSettings>(parse_command_line(arguments_of(line)));
    print_plan(output, LiveSource(settings, std::make_unique<DescribedTarget>(kernel), output).dry_run());
    output.flush();
  } catch (const Error& error) {
    tell_user(error.what(), error.hint());
  }
  send_diagnostics_to({});
  return read_file(path_of(printed));
}

class GoldenPlans : public testing::TestWithParam<std::string> {};

// Each file has lines "$ ARGUMENTS", and below each what it prints. With ZOND_UPDATE_GOLDEN set, this rewrites them.
TEST_P(GoldenPlans, AreWhatADryRunPrints) {
  const std::string path = "plans/" + GetParam() + ".txt";
  const std::string golden = test_data(path);
  std::string made;
  for (std::string_view line : split(golden, '\n')) {
    if (take_prefix(line, "$ ")) made += "$ " + std::string(line) + "\n" + dry_run(GetParam(), std::string(line));
  }
  ASSERT_FALSE(made.empty());
  if (std::getenv("ZOND_UPDATE_GOLDEN") != nullptr) write_file(source_path("tests/data/" + path), made);
  EXPECT_EQ(made, golden);
}

INSTANTIATE_TEST_SUITE_P(Kernels, GoldenPlans, testing::Values("6.1", "6.12", "full"));

}  // namespace
}  // namespace zond
