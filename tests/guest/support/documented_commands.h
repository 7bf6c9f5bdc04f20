// Running a command line as the manual has it.
#pragma once

#include "base/file.h"
#include "base/strings.h"
#include "guest/support/guest_test.h"
#include "guest/support/pattern.h"
#include "replaced.h"

namespace zond {

// Programs in the current folder's `bin` stand in for the real ones.
inline Words as_script(const std::string& line) {
  return {"bash", "-c", "PATH=$PWD/bin:" + built("") + ":/usr/bin:/usr/sbin; " + line};
}

// For a single command, which then gets the signals.
inline Words in_shell(const std::string& line) { return as_script("exec " + line); }

// The groups of a pattern that the outcome must have.
inline Words found_in(const Outcome& outcome, const std::string& pattern) {
  const auto groups = groups_of(pattern, outcome.out + outcome.err);
  EXPECT_TRUE(groups) << "no match for " << pattern << " in:\n" << outcome.out.substr(0, 2500) << outcome.err;
  return groups.value_or(Words{});
}

// The manual's process 917: the `./app` of an EverydayTest, which takes its steps once it is being watched.
class RunningApp {
 public:
  explicit RunningApp(const std::string& steps)
      : app_({"bash", "-c", "[[ -p gate ]] || mkfifo gate; exec ./app gate " + steps + " stay"}) {
    wait_until_in("wait_for_partner");
  }

  std::string with_pid(const std::string& text) const { return replaced(text, "917", std::to_string(app_.pid())); }

  // Runs the line until the app has taken its steps. `first` is called between the capture's start and those.
  Outcome watch(const std::string& line, const std::function<void()>& first = nullptr) const {
    Process capture(in_shell(with_pid(line)));
    capture.wait_for("zond: capturing");
    if (first) first();
    shell("> gate");
    wait_until_in("pause");
    return capture.interrupt();
  }

 private:
  void wait_until_in(const char* function) const {
    wait_until(function, [&] { return contains(read_file(with_pid("/proc/917/wchan")), function); });
  }

  Process app_;
};

}  // namespace zond
