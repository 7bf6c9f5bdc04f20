#include "agent/server.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "agent/link/surroundings.h"
#include "agent/task_ids.h"
#include "agent/timed_loop.h"
#include "agent/undo/tracefs.h"

namespace zond::agent {
namespace {

using Reason = wire::Stopped::Reason;

// Past this, pages stay in the kernel, which overwrites the oldest and counts them.
constexpr size_t kLargestBacklog = 256 * kKibibyte;
constexpr uint64_t kLookAroundInterval = 250 * kMillisecond;
// Fewer may be no more than zond's own calls.
constexpr uint64_t kManySkipsInARound = 200;
constexpr uint64_t kShortestRound = kMillisecond;

// The pid is for people. The rest tells apart agents in different pid namespaces, and a dead one with the same pid.
std::string new_session_name() {
  char name[32];
  std::snprintf(name, sizeof name, "zond_%d_%04x", ::getpid(), static_cast<unsigned>(monotonic_ns() >> 10 & 0xffff));
  return name;
}

}  // namespace

void Server::run() {
  try {
    serve();
  } catch (const std::exception& error) {
    link_.send(wire::Failure{error.what()});
  }
  for (const std::string& left : undo().left) std::fprintf(stderr, "zond-agent: %s\n", left.c_str());
  end_command();
}

void Server::serve() {
  while (!must_leave()) {
    if (const auto frame = link_.receive()) {
      try {
        handle(*frame);
      } catch (const Error& error) {
        link_.send(wire::Failure{error.what(), error.hint()});
      }
    } else if (capture_) {
      advance_capture();
    } else {
      link_.wait(-1);
    }
  }
}

void Server::handle(const wire::Frame& frame) {
  if (frame.is<wire::Look>()) return file_server_.answer(frame.as<wire::Look>(), link_);
  switch (static_cast<wire::Type>(frame.type)) {
    case wire::Type::hello: return link_.send(greet(frame.as<wire::Hello>()));
    case wire::Type::query: return answer(frame.as<wire::Query>(), link_);
    case wire::Type::spawn: return spawn(frame.as<wire::Spawn>());
    case wire::Type::lock: return lock(frame.as<wire::Lock>());
    case wire::Type::apply: return apply(frame.as<wire::Apply>());
    case wire::Type::bpf_trial: return link_.send(try_bpf(frame.as<wire::BpfTrial>()));
    case wire::Type::bpf_read: return link_.send(read_bpf(frame.as<wire::BpfRead>()));
    case wire::Type::start: return start(frame.as<wire::Start>());
    case wire::Type::stop: return stop(frame.as<wire::Stop>());
    case wire::Type::undo: return link_.send(undo());
    case wire::Type::end_command: return link_.send(end_command());
    case wire::Type::time_loop: return link_.send(time_loop(frame.as<wire::TimeLoop>()));
    case wire::Type::task_ids: {
      const auto asked = frame.as<wire::TaskIds>();
      return link_.send(wire::TaskIds{asked.are_from_proc ? root_ids_of_listed(asked.ids) : root_ids_of(asked.ids)});
    }
    default: throw Error("zond-agent does not know message " + std::to_string(frame.type));
  }
}

wire::Welcome Server::greet(const wire::Hello& hello) {
  self_ = {.pid = ::getpid(), .session = new_session_name(), .label = hello.label};
  utsname system{};
  ::uname(&system);
  const TracefsMount tracefs = enter_tracefs();
  if (link_.is_remote()) link_.send(describe_surroundings(surroundings_.directory.get()));
  return {.pid = self_.pid,
          .uid = ::geteuid(),
          .session = self_.session,
          .machine = system.machine,
          .release = system.release,
          .big_endian = std::endian::native == std::endian::big,
          .tracefs = tracefs.path,
          .tracefs_error = tracefs.error,
          .is_in_pid_namespace = is_in_pid_namespace()};
}

void Server::spawn(wire::Spawn request) {
  if (request.user.empty()) request.user = surroundings_.user;
  link_.send(wire::Spawned{command_.emplace(request, surroundings_).pid()});
}

void Server::lock(const wire::Lock& request) {
  const uint64_t deadline = monotonic_ns() + 300 * kSecond;
  while (!setup_lock_.try_acquire()) {
    if (must_leave()) return;
    if (monotonic_ns() > deadline)
      throw Error("another zond has been setting up for five minutes", "it may be suspended: resume it, or end it");
    link_.wait(20 * kMillisecond);
  }
  link_.send(review_journals(request.sweep));
}

void Server::apply(const wire::Apply& request) {
  if (!changes_) changes_.emplace(Journal::create(self_));
  wire::Applied applied;
  for (uint32_t index = 0; index < request.steps.size(); ++index) {
    link_.wait(0);  // Hundreds of probes take a while, and Ctrl-C must not have to wait for them.
    if (must_leave()) return;
    if (auto failure = changes_->apply(request.steps[index])) {
      failure->index = index;
      applied.failures.push_back(*failure);
      if (!request.steps[index].is_optional) break;
    }
  }
  link_.send(applied);
}

wire::BpfContents Server::read_bpf(const wire::BpfRead& request) {
  if (!changes_) throw Error("zond-agent was asked to read BPF maps before any set-up");
  for (const Action& action : request.first) changes_->run(action);
  return changes_->bpf().read(request);
}

void Server::start(const wire::Start& request) {
  if (!changes_) throw Error("zond-agent was asked to start before any set-up");
  Capture capture{.pump = PagePump(request.sources, request.sampling, changes_->bpf()),
                  .modules = ModuleWatch(request.stop_conditions),
                  .switch_off = request.switch_off,
                  .steps_if_skipped = request.steps_if_skipped,
                  .watched = {request.watched.begin(), request.watched.end()},
                  .round_ns = std::max(request.round_ns, kShortestRound),
                  .largest_backlog = kLargestBacklog + request.backlog_bytes,
                  .outlasts_command = request.outlasts_command};
  capture.descriptors = capture.pump.descriptors();
  capture.descriptors.push_back(capture.modules.descriptor());
  setup_lock_.release();
  changes_->bpf().begin_counting_skips();
  const uint64_t start_ns = capture.start_ns = monotonic_ns();
  for (const Action& action : request.switch_on) changes_->run(action);
  capture.last_round = capture.last_look_around = monotonic_ns();
  capture.deadline = request.duration_ns == 0 ? UINT64_MAX : capture.last_round + request.duration_ns;
  capture.stop_watcher.emplace(request.stop_conditions, !request.is_paused);
  if (command_ && !has_started_)
    command_->release(request.redirects_markers ? std::optional(request.marker_buffer) : std::nullopt);
  capture_.emplace(std::move(capture));
  has_started_ = true;
  link_.send(wire::Started{start_ns});
}

void Server::stop(const wire::Stop& request) {
  if (!capture_) return;
  capture_->outlasts_command = false;
  capture_->leaves_the_rest |= request.how == wire::Stop::How::without_the_rest;
  if (request.how != wire::Stop::How::with_command) stop(Reason::asked);
}

void Server::stop(Reason reason) {
  if (!capture_ || capture_->stopped) return;
  const uint64_t ts_ns = monotonic_ns();
  for (const Action& action : capture_->switch_off) changes_->run(action);
  const GuardedFiles& guarded = changes_->guarded_files();
  capture_->stopped = {ts_ns, reason, guarded.with_waiting_writer(), guarded.replaced()};
  capture_->pump.finish();
  link_.send(wire::Stopping{ts_ns, reason});
}

std::optional<Reason> Server::reason_to_stop() {
  const auto& watched = capture_->watched;
  if (link_.is_told_to_quit()) return Reason::signal;
  if (!changes_->guarded_files().with_waiting_writer().empty()) return Reason::writer;
  // The command is reaped in any case, as its children may look for it.
  const bool has_command_ended = command_ && command_->has_ended() && !capture_->outlasts_command;
  if (const auto reason = capture_->stop_watcher->reason_to_stop(has_command_ended)) return reason;
  if (has_command_ended) return Reason::command_ended;
  if (monotonic_ns() >= capture_->deadline) return Reason::duration;
  if (!watched.empty() && std::ranges::all_of(watched, [](auto& task) { return task.has_ended(); }))
    return Reason::tasks_ended;
  return std::nullopt;
}

void Server::replace_skipped_programs() {
  if (capture_->steps_if_skipped.empty() || capture_->stopped) return;
  const uint64_t skips = changes_->bpf().skips();
  if (skips - std::exchange(capture_->skips, skips) < kManySkipsInARound) return;
  const std::vector<Step> steps = std::exchange(capture_->steps_if_skipped, {});
  changes_->bpf().hand_over(
      [&] { return std::ranges::none_of(steps, [&](const Step& step) { return changes_->apply(step).has_value(); }); });
}

// One wait, and one round if the link has room for it.
void Server::advance_capture() {
  Capture& capture = *capture_;
  const auto time_until = [](uint64_t when) { return std::max<int64_t>(when - monotonic_ns(), 0); };
  // Rounds keep to a grid, so that an interval which is a number of them ends on time.
  const uint64_t round_start = capture.last_round - (capture.last_round - capture.start_ns) % capture.round_ns;
  const uint64_t next_round = std::min(capture.deadline, round_start + capture.round_ns);
  if (link_.backlog() > capture.largest_backlog) {
    link_.wait(capture.stopped ? -1 : static_cast<int64_t>(capture.round_ns));
  } else if (capture.is_behind || capture.stopped) {
    link_.wait(0);
  } else {
    // Older kernels call a buffer readable for a single event, which would make this loop spin.
    link_.wait(time_until(capture.last_round + kShortestRound));
    if (!reason_to_stop()) link_.wait(time_until(next_round), capture.descriptors);
  }

  if (const auto reason = reason_to_stop()) stop(*reason);
  replace_skipped_programs();
  if (!capture.stopped && time_until(capture.last_look_around + kLookAroundInterval) == 0) {
    changes_->look_for_probe_users();
    capture.last_look_around = monotonic_ns();
  }
  if (link_.backlog() > capture.largest_backlog) return;

  capture.modules.send_new_symbols(link_);
  capture.descriptors.back() = capture.modules.descriptor();
  capture.last_round = monotonic_ns();
  capture.is_behind = !capture.leaves_the_rest && capture.pump.run_round(link_);
  if (capture.stopped && !capture.is_behind) {
    link_.send(*capture.stopped);
    capture_.reset();
  }
}

wire::Undone Server::undo() {
  capture_.reset();  // An instance cannot be removed while its pipes are open.
  wire::Undone undone;
  if (changes_) undone.left = changes_->undo_all();
  changes_.reset();
  return undone;
}

wire::CommandEnded Server::end_command() {
  const wire::CommandEnded ended = command_ ? command_->end() : wire::CommandEnded{};
  link_.relay_the_rest();
  command_.reset();
  return ended;
}

}  // namespace zond::agent
