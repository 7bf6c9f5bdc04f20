#pragma once

#include "guest/support/guest_test.h"

#define ONLY_ON_HOSTS(hosts, why) \
  if (!::zond::includes(::zond::split_words(hosts), host())) GTEST_SKIP() << "only on " hosts ": " why

// Leaves a test to `scripts/test matrix` and `scripts/test BOARD`.
#define TAKES_LONG_ON_A_BOARD() \
  if (std::getenv("BOARD_SKIPS_LONG_CASES") != nullptr) GTEST_SKIP() << "it runs on request, since it takes long"

namespace zond {

// What tests/remote/relay.cpp has measured.
struct LinkUse {
  size_t round_trips = 0;
  size_t from_target = 0;
  size_t to_target = 0;
  size_t compressed_pages = 0;
};

// Those of the guest that scripts/guest/board has booted.
Words board_hosts();

// A test that runs zond on this machine, against one host of a guest. Tracing there must end as it began.
class Board : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  void TearDown() override;

  static const std::string& host() { return GetParam(); }
  static std::string board();
  static std::string getppid_function();

  // A file in a folder that lasts for all the tests.
  static std::string scratch(const std::string& name);

  // Runs it as root on the target, and returns its trimmed stdout. Throws if it fails.
  static std::string on_target(const std::string& script);
  static void upload(const std::string& file, const std::string& path);
  void afterwards(const std::string& script) { cleanups_.push_back(script); }

  // The options that lead to the target: as that user; through a program there; through the relay.
  static Words on(const std::string& user = "root");
  static Words via(const std::string& program);
  static Words relayed(size_t bytes_per_second = 0);
  static LinkUse link_use();

  // These put `target` before any `--`.
  static Words zond_words(Words arguments, const Words& target);
  static Outcome zond(const Words& arguments, const Words& target = on(), int status = 0);

  static std::string tracing_state();
  bool is_as_before() const { return tracing_state() == before_; }

 private:
  std::string before_;
  Words cleanups_;
};

}  // namespace zond
