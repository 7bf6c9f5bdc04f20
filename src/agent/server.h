#pragma once

#include <optional>
#include <vector>

#include "agent/capture/module_watch.h"
#include "agent/capture/page_pump.h"
#include "agent/capture/stop_watcher.h"
#include "agent/command.h"
#include "agent/link/file_server.h"
#include "agent/link/link.h"
#include "agent/undo/changes.h"

namespace zond::agent {

// Serves one zond until the link closes, and then undoes everything.
class Server {
 public:
  Server(Link& link, CommandSurroundings surroundings) : link_(link), surroundings_(std::move(surroundings)) {}

  void run();

 private:
  struct Capture {
    PagePump pump;
    ModuleWatch modules;
    std::optional<StopWatcher> stop_watcher;
    std::vector<pollfd> descriptors;
    std::vector<Action> switch_off;
    std::vector<Step> steps_if_skipped;
    std::vector<WatchedTask> watched;
    uint64_t skips = 0;  // of BPF programs, by the round before
    uint64_t round_ns = 0;
    size_t largest_backlog = 0;
    uint64_t deadline = 0;
    uint64_t start_ns = 0;
    uint64_t last_round = 0;
    uint64_t last_look_around = 0;
    bool outlasts_command = false;
    bool is_behind = false;
    bool leaves_the_rest = false;
    std::optional<wire::Stopped> stopped;  // set while the last pages are moved
  };

  void serve();
  void handle(const wire::Frame& frame);
  wire::Welcome greet(const wire::Hello& hello);
  void spawn(wire::Spawn request);
  void lock(const wire::Lock& request);
  void apply(const wire::Apply& request);
  wire::BpfContents read_bpf(const wire::BpfRead& request);
  void start(const wire::Start& request);
  void stop(const wire::Stop& request);
  void stop(wire::Stopped::Reason reason);
  std::optional<wire::Stopped::Reason> reason_to_stop();
  void replace_skipped_programs();
  void advance_capture();
  wire::Undone undo();
  wire::CommandEnded end_command();
  bool must_leave() const { return link_.is_closed() || (link_.is_told_to_quit() && !has_started_); }

  Link& link_;
  CommandSurroundings surroundings_;
  wire::OtherCapture self_;
  FileServer file_server_;
  SetupLock setup_lock_;
  std::optional<Changes> changes_;
  std::optional<Command> command_;
  std::optional<Capture> capture_;
  bool has_started_ = false;
};

}  // namespace zond::agent
