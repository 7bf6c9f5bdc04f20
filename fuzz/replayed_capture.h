#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>

#include "analysis/hit_assembler.h"
#include "base/units.h"
#include "output/hit_writer.h"
#include "target/capture.h"

namespace zond {

// An agent that says what it is given to say, whatever it is asked.
class ReplayedAgent : public Transport {
 public:
  ReplayedAgent(std::string_view conversation, bool is_local) : conversation_(conversation), is_local_(is_local) {}

  AgentProcess start() override {
    Fd replies(::memfd_create("replies", MFD_CLOEXEC));
    try_write_all(replies.get(), std::exchange(conversation_, {}));
    ::lseek(replies.get(), 0, SEEK_SET);
    return {INT_MAX, open_file("/dev/null", O_WRONLY), std::move(replies)};  // No process has that id.
  }
  bool is_local() const override { return is_local_; }
  std::string name() const override { return is_local_ ? "" : "replayed"; }

 private:
  std::string_view conversation_;
  bool is_local_;
};

// Runs the capture of fuzz/record-conversations against a first byte, L for a local agent, and all that the agent
// said. Returns how many hits it printed. Throws Error.
inline uint64_t replay_capture(std::string_view input) {
  ::setenv("XDG_CACHE_HOME", "/dev/null", 1);  // A cache would make one run depend on those before it.
  ReplayedAgent transport(input.substr(input.empty() ? 0 : 1), input.starts_with('L'));
  CaptureSettings settings{.command = {.arguments = {"true"}}};
  settings.request.probes = {Probe::parse("sched:sched_process_exit"), Probe::parse("do_exit code=%di"),
                             Probe::parse("exit_files")};
  settings.request.scope.command_only = true;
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
