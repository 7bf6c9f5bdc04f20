#pragma once

#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {

// For tests of the programs in tests/programs.
class SourceTest : public GuestTest {
 protected:
  bool needs_random_addresses() const override { return true; }

  static std::string program(const std::string& name) { return built("programs/" + name); }

  // "sample.c:42", for the line of that file which has the word. Tests run in the checkout.
  static std::string line_of(const std::string& file, std::string_view word) {
    const std::string text = read_file("tests/programs/" + file);
    const auto before = std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(text.find(word)), '\n');
    return file.substr(file.rfind('/') + 1) + ":" + std::to_string(before + 1);
  }

  // The `fields` of each hit of that name.
  static Json fields(const Outcome& outcome, const std::string& name) {
    Json all = Json::array();
    for (const Json& row : outcome.rows("event", name)) all.push_back(row["fields"]);
    return all;
  }

  // The functions of a hit's user stack, up to main, as "leaf middle main".
  static std::string callers(const Json& hit) {
    Words names;
    for (const Json& frame : hit.value("user_stack", Json::array())) {
      const std::string text = frame;
      names.push_back(text.substr(0, text.find_first_of("+ ")));
      if (names.back() == "main") break;
    }
    return join(names, " ");
  }

  // It fails with this in its message, and has by then changed nothing: --dry-run fails alike.
  static void expect_refusal(const Words& arguments, const std::string& complaint) {
    const Outcome outcome = run_program(Words{built("zond"), "trace", "--dry-run"} + arguments);
    EXPECT_NE(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, testing::HasSubstr(complaint));
  }
};

}  // namespace zond
