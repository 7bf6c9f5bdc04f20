#include "capture/live_stream.h"

#include <fmt/format.h>

#include "base/interruption.h"
#include "decode/attachments.h"

namespace zond {
namespace {

// A hit's sample is written after it, and a virtual CPU may stand still between the two.
constexpr uint64_t kWaitForSamples = 50 * kMillisecond;

constexpr uint32_t kRenameRingBytes = 128 * kKibibyte;

// Word that --max-rate has stopped the capture comes behind the pages that were on their way.
constexpr uint64_t kMostBytesBeforeStopping = 8 * kMebibyte;

uint64_t local_backlog_bytes(const Kernel& kernel) { return std::min(128 * kMebibyte, kernel.available_memory / 16); }

// Short of the modules' first line by more than the kernel makes ahead of a read.
uint64_t offset_before_modules(const KernelSymbols& symbols) {
  constexpr size_t kMargin = 128 * kKibibyte;
  const size_t first = std::min(symbols.text().find("\t["), symbols.text().size());
  return first - std::min(first, kMargin);
}

}  // namespace

void LiveStream::RingStart::on_event(const Event& event) {
  tracker_.tell_changes_until(event.ts_ns, last_);
  next_.on_event(event);
}

void LiveStream::RingStart::on_loss(const Loss& loss) {
  covered_from_ns = std::max(covered_from_ns, loss.until_ns);
  next_.on_loss({.cpu = loss.cpu, .until_ns = loss.until_ns});
}

LiveStream::LiveStream(Capture& capture, Agent& agent, bool is_first, EventSink& sink)
    : capture_(capture),
      agent_(agent),
      tell_(capture.settings_.tell),
      question_(capture.settings_.question),
      sink_(sink),
      tracker_(agent, capture.info_, is_first ? capture.session_.command : 0, is_ring() ? nullptr : &sink),
      merger_(capture.info_.formats),
      start_(capture.readout_.start) {
  start_.is_paused = question_.starts_paused;
  start_.stop_conditions.delay_ns = is_ring() ? question_.needs().ring->after_ns : 0;
  start_.stop_conditions.most_events_per_second = question_.limits.max_rate;
  if (capture.session_.command == 0) start_.watched = question_.scope.ids();
  await_modules();
  std::erase_if(capture.info_.attachments, [](const Attachment& old) { return old.name == kCoverageAttachment; });
  EventSink& first_stage = chain_stages();
  for (const Readout::Buffer& buffer : capture.readout_.buffers)
    merger_.add_source(buffer.cpu, buffer.layout, buffer.is_for_tasks ? tracker_ : first_stage);
  perf_.emplace(start_.sampling, agent, capture.info_, capture.session_, tracker_,
                user_stacks_ ? &*user_stacks_ : nullptr);
  // zond may be busy for seconds with debug information, or with a burst of calls to decode. Those wait in the agent.
  if (question_.needs().activity || question_.decodes)
    start_.backlog_bytes = std::min(64 * kMebibyte, capture_.kernel_.available_memory / 64);
  if (question_.needs().activity) follow_activity();
}

void LiveStream::follow_activity() {
  activity_scope_.emplace(capture_.info_, capture_.session_, question_, tracker_,
                          cgroup_filter_ ? &*cgroup_filter_ : nullptr, *user_stacks_);
  perf_->make_activity(merger_, *activity_scope_);
  if (!agent_.remote_reader() && !agent_.welcome().is_in_pid_namespace && question_.needs().interval_ns == 0)
    postponed_ = {capture_.kernel_.online_cpus.size(), local_backlog_bytes(capture_.kernel_)};
}

void LiveStream::learn_running_tasks() {
  const Activity activity = question_.needs().activity;
  const Scope& scope = question_.scope;
  // A command's mappings all come as records.
  if (scope.command_only && activity && !activity.is_of_every_task) return;
  user_stacks_->learn_running_processes(agent_);
  if (!activity.waits || activity.is_of_every_task) return;
  perf_->add_found(
      find_tasks(agent_, capture_.cgroup_ && !scope.has_ids() ? capture_.cgroup_->processes() : scope.processes,
                 scope.threads, capture_.info_.symbols, capture_.kernel_.sources->architecture(),
                 start_.sampling.stack_bytes),
      start_ns_);
}

void LiveStream::await_modules() {
  for (const std::string& module : capture_.sites_.awaited_modules) {
    if (!contains(capture_.info_.symbols.text(), "\t[" + module + "]")) awaited_modules_.push_back(module);
  }
  start_.stop_conditions.modules = awaited_modules_;
  if (!awaited_modules_.empty())
    start_.stop_conditions.module_symbols_offset = offset_before_modules(capture_.kernel_.symbols);
}

// From the last stage to the first, which it returns.
EventSink& LiveStream::chain_stages() {
  TraceInfo& info = capture_.info_;
  EventSink* next = &sink_;
  if (question_.is_saved && eraser_.emplace(info, *next).has_work()) next = &*eraser_;
  if (question_.needs().reach != nullptr && parameters_.emplace(info, capture_.kernel_, *next).has_work())
    next = &*parameters_;
  if (question_.unwinds_programs()) {
    next = &user_stacks_.emplace(info, capture_.readout_, capture_.sites_.findings.binaries, *capture_.kernel_.sources,
                                 *next);
  } else if (tracker_.needs_perf_for_renames()) {
    start_.sampling = {.cpus = capture_.kernel_.online_cpus, .ring_bytes = kRenameRingBytes};
  }
  if (const std::optional<Cgroup>& cgroup = capture_.cgroup_; cgroup && !capture_.readout_.has_only_totals) {
    next = &cgroup_filter_.emplace(*cgroup, traced_ids_of(agent_, cgroup->processes(), false), info, *next);
    tracker_.set_observer([this](const Event& event) { return cgroup_filter_->follow(event); });
  }
  side_ = capture_.engine_->side_channel(agent_, info, *next);
  if (side_) next = side_.get();
  if (is_ring()) next = &ring_start_.emplace(tracker_, sink_, *next);
  return own_filter_.emplace(info, capture_.session_, question_, tracker_, *next);
}

CaptureOutcome LiveStream::run(uint64_t duration_ns) {
  start_.duration_ns = duration_ns;
  start_.outlasts_command = duration_ns != 0 && tracker_.knows_family();
  start_ns_ = previous_round_ns_ = agent_.call<wire::Started>(start_).ts_ns;
  agent_.stop_when_interrupted();
  if (duration_ns != 0) own_deadline_ns_ = monotonic_ns() + duration_ns;
  if (activity_scope_) activity_scope_->begin_at(start_ns_);
  if (user_stacks_) learn_running_tasks();
  delivered_ns_ = side_ ? side_->start_ns().value_or(start_ns_) : start_ns_;
  least_clock_offset_ns_ = static_cast<int64_t>(delivered_ns_ - start_ns_);
  if (has_other_clock()) most_clock_offset_ns_ = static_cast<int64_t>(side_->look() - start_ns_);
  sink_.on_time(delivered_ns_);

  // Taking pages costs far less than saving or decoding their events, so a burst is got through by falling behind.
  // Over a link it is the link that cannot keep up, and user stacks must be unwound while their files are there.
  const bool may_lag = (question_.is_saved || question_.decodes) && !agent_.remote_reader() && !user_stacks_;
  const uint64_t backlog_bytes = may_lag ? local_backlog_bytes(capture_.kernel_) : 0;
  for (;;) {
    const auto frame = next_message();
    if (!frame) {
      agent_.send(wire::Stop{});
    } else if (frame->is<wire::Pages>()) {
      take_pages(frame->as<wire::Pages>());
    } else if (frame->is<wire::Round>()) {
      end_round(frame->as<wire::Round>());
      if (backlog_bytes > 0) agent_.read_ahead(backlog_bytes);
    } else if (frame->is<wire::Stopping>()) {
      const auto stopping = frame->as<wire::Stopping>();
      stopped_ns_ = stopping.ts_ns + most_clock_offset_ns_;
      if (activity_scope_) activity_scope_->end_at(stopped_ns_);
      if (stopping.reason == wire::Stopped::Reason::rate) backlog_limit_.start(monotonic_ns());
    } else {
      return finish(frame->as<wire::Stopped>());
    }
  }
}

CaptureOutcome LiveStream::take_what_is_left() {
  start_ = {.sources = start_.sources, .switch_off = start_.switch_off, .round_ns = kRoundInterval};
  awaited_modules_.clear();
  agent_.call<wire::Applied>(wire::Apply{});
  return run(1);
}

void LiveStream::postpone(wire::Frame frame) {
  frame = postponed_.keep(frame);
  if (frame.is<wire::Round>()) return;
  if (!frame.is<wire::Pages>()) return postponed_.stop_keeping();
  const auto pages = frame.as<wire::Pages>();
  if (pages.source == wire::kModuleSymbolsSource || !is_sampled(pages.source)) return;
  if (!std::ranges::all_of(pages.pages, [&](ByteView page) { return perf_->prepare_for(page); }))
    postponed_.stop_keeping();
}

std::optional<wire::Frame> LiveStream::next_message() {
  try {
    while (postponed_.wants_more()) {
      const auto frame = agent_.next_message();
      if (!frame) return frame;
      postpone(*frame);
    }
    const auto oldest = postponed_.take();
    return oldest ? oldest : agent_.next_message();
  } catch (const AgentLost&) {
    postponed_.stop_keeping();
    if (const auto oldest = postponed_.take()) return oldest;
    merger_.deliver_until(UINT64_MAX);
    throw;
  }
}

void LiveStream::take_pages(const wire::Pages& pages) {
  for (const ByteView page : pages.pages) {
    if (pages.source == wire::kModuleSymbolsSource) {
      KernelSymbols& symbols = capture_.info_.symbols;
      symbols = KernelSymbols(std::string(symbols.text()) += page);
      std::erase_if(awaited_modules_, [&](const std::string& module) { return contains(page, "\t[" + module + "]"); });
    } else if (is_sampled(pages.source)) {
      perf_->take(pages.source - start_.sources.size(), page);
    } else if (const Readout::Repack& repack = capture_.readout_.buffers[pages.source].repack) {
      repack(page, [&](ByteView made) { merger_.add_page(pages.source, made); });
    } else {
      merger_.add_page(pages.source, page);
    }
  }
}

// An event takes its time stamp before it is written, so one round may still miss some that the next one brings.
void LiveStream::end_round(const wire::Round& round) {
  if (has_other_clock()) {
    // The look comes after the round, so it can only overstate how far that clock is ahead.
    most_clock_offset_ns_ = std::min(most_clock_offset_ns_, static_cast<int64_t>(side_->look() - round.ts_ns));
    least_clock_offset_ns_ = std::min(least_clock_offset_ns_, most_clock_offset_ns_);
  }
  uint64_t safe_ns = std::exchange(previous_round_ns_, round.ts_ns) + least_clock_offset_ns_;
  if (capture_.readout_.has_only_totals) safe_ns = round.ts_ns;  // Totals are read as they are now.
  if (user_stacks_) safe_ns -= kWaitForSamples;
  for (const uint32_t source : round.behind) {
    if (is_sampled(source) && !user_stacks_) continue;
    safe_ns =
        std::min(safe_ns, is_sampled(source) ? perf_->complete_until(source - start_.sources.size()) - kWaitForSamples
                                             : merger_.complete_until(source));
  }
  if (is_ring()) {
    // A ring's events come all at once and from long ago, so its sink is told no time.
    deliver_until(safe_ns);
    return stop_when_signalled(round.ts_ns);
  }
  delivered_ns_ = std::max(delivered_ns_, safe_ns);
  deliver_until(delivered_ns_);
  sink_.on_time(std::min(delivered_ns_, stopped_ns_));
}

void LiveStream::deliver_until(uint64_t ts_ns) {
  limit_backlog();
  merger_.deliver_until(ts_ns, [this] { limit_backlog(); });
  if (side_ && !is_ring()) side_->deliver_until(ts_ns);
  if (user_stacks_) user_stacks_->on_time(ts_ns);
  tracker_.on_time(ts_ns);
  stop_with_family();
}

void LiveStream::stop_with_family() {
  if (!start_.outlasts_command || !tracker_.has_family_ended()) return;
  start_.outlasts_command = false;
  agent_.send(wire::Stop{wire::Stop::How::with_command});
}

// After -d, --max-rate or Ctrl-C, what costs most goes first. A recording keeps every event: saving them is quick.
void LiveStream::limit_backlog() {
  if (activity_scope_) return;  // What is left out of a profile would falsify its shares.
  const uint64_t now_ns = monotonic_ns();
  if (question_.limits.max_rate != 0 && now_ns >= next_read_ahead_ns_) {
    agent_.read_ahead(kMostBytesBeforeStopping);
    next_read_ahead_ns_ = now_ns + kRoundInterval;
  }
  if (is_interrupted() || now_ns >= own_deadline_ns_ || agent_.is_about_to_stop(wire::Stopped::Reason::rate))
    backlog_limit_.start(now_ns);
  backlog_limit_.advance(now_ns);
  if (user_stacks_ && backlog_limit_.is_half_spent()) user_stacks_->stop_unwinding();
  if (!backlog_limit_.is_spent() || question_.is_saved || std::exchange(has_dropped_backlog_, true)) return;
  merger_.drop_events_for(*own_filter_);
  own_filter_->on_loss({.from_ns = delivered_ns_, .until_ns = UINT64_MAX});
  agent_.send(wire::Stop{wire::Stop::How::without_the_rest});
}

void LiveStream::tell_of_family(wire::Stopped::Reason reason) {
  constexpr size_t kMostNamed = 8;
  const std::set<Tid> all = tracker_.family_processes();
  if (all.empty() || all.contains(capture_.session_.command) || is_interrupted()) return;
  std::vector<std::string> named;
  for (const Tid process : all) {
    if (named.size() < kMostNamed) named.push_back(std::to_string(process));
  }
  const bool is_one = all.size() == 1;
  tell_({fmt::format("the command has ended, and {} that it started still {} (pid {}{}){}",
                     is_one ? "a process" : std::to_string(all.size()) + " processes", is_one ? "runs" : "run",
                     join(named, ", "), named.size() < all.size() ? ", ..." : "",
                     reason == wire::Stopped::Reason::command_ended
                         ? ": with -d, zond follows the children until they end or the time is up"
                         : "")});
}

void LiveStream::stop_when_signalled(uint64_t now_ns) {
  if (take_trigger_signal()) stop_at_ns_ = std::min(stop_at_ns_, now_ns + question_.needs().ring->after_ns);
  if (now_ns < stop_at_ns_) return;
  stop_at_ns_ = UINT64_MAX;
  agent_.send(wire::Stop{});
}

CaptureOutcome LiveStream::finish(const wire::Stopped& stopped) {
  const uint64_t end_ns = stopped.ts_ns + most_clock_offset_ns_;
  if (side_) side_->look();
  merger_.deliver_until(UINT64_MAX, [this] { limit_backlog(); });
  if (side_) side_->deliver_until(end_ns);
  capture_.engine_->deliver_held_events(agent_, capture_.info_, end_ns, *own_filter_);
  if (!is_ring()) sink_.on_time(end_ns);
  // A trigger has stopped the ring some time before, and the calls that were in progress may have returned since.
  if (is_ring() && stopped.reason != wire::Stopped::Reason::alarm) tracker_.tell_changes_until(end_ns, sink_);
  tell_of_family(stopped.reason);

  if (user_stacks_ && user_stacks_->missing() > 0) {
    tell_({"no user stack for " + count_of(user_stacks_->missing(), "hit") +
           ": either the task was ending, or hits came too fast, and then a larger -b helps"});
  }
  if (side_) side_->finish(tell_);
  for (const std::string& path : stopped.files_with_writer)
    tell_({"the capture was stopped, because someone is writing to " + path + ": its probes would wreck the new code"});
  for (const std::string& path : stopped.replaced_files)
    tell_({path + " was replaced during the capture, and programs that loaded the new file were not probed"});
  for (const std::string& module : awaited_modules_) tell_({"the module " + module + " was not seen to load"});

  CaptureOutcome outcome{capture_.engine_->finish(agent_, capture_.info_), stopped.ts_ns - start_ns_, stopped.reason};
  outcome.totals.unparsed = merger_.undecodable();
  perf_->finish(outcome.totals, tell_);
  if (const uint64_t dropped = has_dropped_backlog_ ? merger_.dropped() + capture_.engine_->unread_events(agent_) : 0;
      dropped > 0) {
    outcome.totals.lost += dropped;
    tell_(
        {fmt::format("{} after the stop, {} still waited for their turn: they are left out, and counted as lost. "
                     "`zond record` keeps up with more",
                     describe_duration(BacklogLimit::kLongest), count_of(dropped, "event"))});
  }
  if (ring_start_) {
    outcome.totals.lost = 0;
    capture_.info_.attachments.push_back(
        {kCoverageAttachment, std::to_string(std::max(ring_start_->covered_from_ns, delivered_ns_))});
  }
  return outcome;
}

}  // namespace zond
