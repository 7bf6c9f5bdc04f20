#include "guest/support/guest_test.h"

#include <sys/mount.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "write_file.h"

namespace zond {
namespace {

// What one test leaves is what the next one finds, which saves reading it twice.
TracefsState state_between_tests;

std::string engine;

Words command_line(Words arguments) {
  const auto options_end = std::ranges::find(arguments, "--");
  const auto has_option = [&](const char* option) {
    return std::find(arguments.begin(), options_end, option) != options_end;
  };
  const bool captures = includes(split_words("count hist trace record latency why"), arguments.at(0)) &&
                        !has_option("-i") && !has_option("--finish");
  const auto named = std::find(arguments.begin(), options_end, "--engine");
  const bool names_engine = named != options_end && named[1] != "kernel" && named[1] != "host";
  if (captures && !engine.empty() && !names_engine) arguments.insert(options_end, {"--engine", engine});
  return Words{built("zond")} + arguments;
}

}  // namespace

std::string built(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string workload(const std::string& name) { return built("workloads/" + name); }

std::string test_module(const std::string& name) {
  return built("programs/module/" + std::string(std::getenv("GUEST_KERNEL")) + "/" + name + ".ko");
}

bool kernel_has_symbol(const std::string& name) {
  static const std::string kSymbols = read_file("/proc/kallsyms");
  return contains(kSymbols, " " + name + "\n");
}

std::string kernel_function(const Words& names) {
  for (const std::string& name : names) {
    if (kernel_has_symbol(name)) return name;
  }
  throw Error("this kernel has none of " + join(names, ", "));
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

GuestTest::GuestTest() {
  if (std::getenv("GUEST_KERNEL") == nullptr) {
    std::fputs("These tests change the kernel's tracing, so they run only in a guest: use scripts/test.\n", stderr);
    std::exit(2);
  }
  if (!file_exists(kTracefs + std::string("tracing_on")) && ::mount("tracefs", kTracefs, "tracefs", 0, nullptr) != 0)
    throw SystemError("cannot mount tracefs", errno);
  // Now, since looking for some of them changes tracefs for a moment.
  for (const Feature feature : all_features()) kernel_has(feature);
}

void GuestTest::use_engine(const char* name) { engine = name; }

bool GuestTest::uses_bpf() { return engine == "bpf"; }

void GuestTest::SetUp() {
  engine.clear();
  write_file("/proc/sys/kernel/randomize_va_space", needs_random_addresses() ? "2" : "0");
  log_ = std::make_unique<KernelLog>();
  if (state_between_tests.empty()) state_between_tests = tracefs_state();
  before_ = state_between_tests;
}

void GuestTest::TearDown() {
  if (IsSkipped() && cleanups_.empty()) return;
  for (auto script = cleanups_.rbegin(); script != cleanups_.rend(); ++script) {
    const Outcome outcome = run_program({"bash", "-ec", "cd " + std::string(kTracefs) + "; " + *script});
    EXPECT_EQ(outcome.status, 0) << *script << "\n" << outcome.err;
  }
  state_between_tests = tracefs_state();
  EXPECT_EQ(differences(before_, state_between_tests), "");
  if (log_) {
    EXPECT_EQ(log_->take_warnings(), "") << "in the kernel's log";
  }
}

Outcome GuestTest::zond(const Words& arguments) { return zond_failing(0, arguments); }

Outcome GuestTest::zond_failing(int status, const Words& arguments) {
  Outcome outcome = run_program(command_line(arguments));
  EXPECT_EQ(outcome.status, status) << "zond " << join(arguments, " ") << "\n" << outcome;
  return outcome;
}

std::unique_ptr<Process> GuestTest::start_zond(const Words& arguments) {
  auto process = std::make_unique<Process>(command_line(arguments));
  process->wait_for("zond: capturing");
  return process;
}

}  // namespace zond
