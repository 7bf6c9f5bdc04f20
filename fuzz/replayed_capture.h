#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "analysis/hits/hit_assembler.h"
#include "base/strings.h"
#include "base/units.h"
#include "capture/capture.h"
#include "output/hits/hit_writer.h"

namespace zond {

// An agent that says what it is given to say, whatever it is asked. It is a local one if the kernel's symbols are
// given.
class ReplayedAgent : public Transport {
 public:
  ReplayedAgent(std::string_view conversation, std::optional<std::string_view> kallsyms)
      : conversation_(conversation), kallsyms_(kallsyms ? make_memory_file(*kallsyms, "the symbols") : Fd()) {}

  AgentProcess start() override {
    Fd replies = make_memory_file(std::exchange(conversation_, {}), "the replies");
    ::lseek(replies.get(), 0, SEEK_SET);
    return {INT_MAX, open_file("/dev/null", O_WRONLY), std::move(replies)};  // No process has that id.
  }
  bool is_local() const override { return static_cast<bool>(kallsyms_); }
  std::string own_kallsyms_path() const override { return is_local() ? path_of(kallsyms_) : ""; }
  std::string name() const override { return is_local() ? "" : "replayed"; }

 private:
  std::string_view conversation_;
  Fd kallsyms_;
};

// Runs the capture of fuzz/record-conversations, and returns how many hits it printed. Throws Error. The input is R, or
// for a local agent L with kallsyms and a NUL, and then all that the agent said.
inline uint64_t replay_capture(std::string_view input) {
  ::setenv("XDG_CACHE_HOME", "/dev/null", 1);  // A cache would make one run depend on those before it.
  const bool is_local = input.starts_with('L');
  input.remove_prefix(input.empty() ? 0 : 1);
  const auto kallsyms = is_local ? std::optional(take_until(input, '\0')) : std::nullopt;
  ReplayedAgent transport(input, kallsyms);
  CaptureSettings settings{.question = {.command = {"true"}}};
  settings.question.probes = {Probe::parse("sched:sched_process_exit"), Probe::parse("do_exit code=%di"),
                              Probe::parse("exit_files")};
  settings.question.scope.command_only = true;
  Capture capture(transport, settings);
  capture.set_up();

  const Fd nowhere = open_file("/dev/null", O_WRONLY);
  Output output(nowhere.get(), Format::text);
  HitWriter writer(output, capture.info());
  HitAssembler assembler(capture.info(), {}, writer);
  capture.run(assembler, 0);
  capture.tear_down();
  assembler.on_end();
  return writer.written();
}

}  // namespace zond
