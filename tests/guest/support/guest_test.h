#pragma once

#include <gmock/gmock.h>

#include <memory>

#include "guest/support/kernel_log.h"
#include "guest/support/placement.h"
#include "guest/support/process.h"
#include "guest/support/tracefs.h"

namespace zond {

// Paths in the build folder.
std::string built(const std::string& name);
std::string workload(const std::string& name);
std::string test_module(const std::string& name);  // as built for this guest

bool kernel_has_symbol(const std::string& name);
// The first of these that the kernel has, for a function that has been renamed.
std::string kernel_function(const Words& names);

Words operator+(Words words, const Words& more);

// A test that runs as root in a QEMU guest. All of tracefs must be the same after it as before, and the kernel must
// not have logged a warning.
class GuestTest : public testing::Test {
 protected:
  GuestTest();
  void SetUp() override;
  void TearDown() override;

  // Runs zond to its end. It must succeed.
  static Outcome zond(const Words& arguments);

  // The same, when it must fail with that status.
  static Outcome zond_failing(int status, const Words& arguments);

  // Starts zond without a command, and waits until it is capturing.
  static std::unique_ptr<Process> start_zond(const Words& arguments);

  // Runs the script when the test ends, however it ends. The last one given runs first.
  void afterwards(const std::string& script) { cleanups_.push_back(script); }

  // For a line in the kernel's log that the test cannot avoid.
  void tolerate_warning(const std::string& text) { log_->tolerate(text); }

  // How tracefs differs from when the test began.
  std::string changes() const { return differences(before_, tracefs_state()); }

  // Fixed ones spare the emulator translating each program anew, which is a fifth of a test's time.
  virtual bool needs_random_addresses() const { return false; }

  // The captures of zond() and start_zond() get it, unless they name one.
  static void use_engine(const char* name);
  static bool uses_bpf();

  Placement& placement() { return placement_; }

 private:
  Placement placement_;
  std::unique_ptr<KernelLog> log_;
  TracefsState before_;
  std::vector<std::string> cleanups_;
};

}  // namespace zond

// In place of TEST_F, for a known answer that both engines can give. It makes NAME_bpf and NAME_tracefs.
// NOLINTBEGIN(bugprone-macro-parentheses): they are names of classes
#define TEST_ON_BOTH_ENGINES(Fixture, Name)                                                      \
  class Fixture##Name : public Fixture {                                                         \
   protected:                                                                                    \
    void body();                                                                                 \
  };                                                                                             \
  GTEST_TEST_(Fixture, Name##_bpf, Fixture##Name, testing::internal::GetTypeId<Fixture>()) {     \
    REQUIRES(Feature::btf);                                                                      \
    use_engine("bpf");                                                                           \
    body();                                                                                      \
  }                                                                                              \
  GTEST_TEST_(Fixture, Name##_tracefs, Fixture##Name, testing::internal::GetTypeId<Fixture>()) { \
    use_engine("tracefs");                                                                       \
    body();                                                                                      \
  }                                                                                              \
  void Fixture##Name::body()
// NOLINTEND(bugprone-macro-parentheses)
