#include "target/live_stream.h"

#include <fmt/format.h>

#include <bit>

#include "base/interruption.h"
#include "base/strings.h"
#include "decode/attachments.h"
#include "target/final_statistics.h"
#include "target/survey.h"

namespace zond {
namespace {

// A hit is delivered at the end of the round after its own, so within about 80 ms.
constexpr uint64_t kRoundInterval = 40 * kMillisecond;

// The profiler counts the agent too, which therefore stays as still as it can.
constexpr uint64_t kProfilerRoundInterval = 250 * kMillisecond;

// A ring stops by itself, and zond's own waking is in it, so it is looked at seldom unless something is urgent.
constexpr uint64_t kRingRoundInterval = 200 * kMillisecond;

// A hit's sample is written after it, and a virtual CPU may stand still between the two.
constexpr uint64_t kWaitForSamples = 50 * kMillisecond;

constexpr uint32_t kRenameRingBytes = 128 * kKibibyte;

// Word that --max-rate has stopped the capture comes behind the pages that were on their way.
constexpr uint64_t kMostBytesBeforeStopping = 8 * kMebibyte;

// Short of the modules' first line by more than the kernel makes ahead of a read.
uint64_t offset_before_modules(const KernelSymbols& symbols) {
  constexpr size_t kMargin = 128 * kKibibyte;
  const size_t first = std::min(symbols.text().find("\t["), symbols.text().size());
  return first - std::min(first, kMargin);
}

uint64_t round_interval_for(const Request& request, const Plan& plan) {
  if (plan.buffers.empty()) return kProfilerRoundInterval;
  const bool can_wait = request.ring && request.ring->after_ns == 0 && request.max_rate == 0 &&
                        request.modules.empty() && !plan.engine.on_top_level;
  return can_wait ? kRingRoundInterval : kRoundInterval;
}

// Taking pages costs far less than saving their events, so a recording gets through a burst by falling behind.
// Over a link it is the link that cannot keep up, and user stacks must be unwound while their files are there.
uint64_t backlog_for(const Prepared& prepared) {
  const bool may_lag =
      prepared.settings.is_saved && !prepared.agent.remote_reader() && !prepared.settings.request.user_stack;
  return may_lag ? std::min(128 * kMebibyte, prepared.kernel.available_memory() / 16) : 0;
}

wire::StopConditions stop_conditions_for(const Prepared& prepared) {
  const Request& request = prepared.settings.request;
  wire::StopConditions stop_conditions{.alarms = prepared.plan.alarms,
                                       .delay_ns = request.ring ? request.ring->after_ns : 0,
                                       .most_events_per_second = request.max_rate};
  for (const PlannedBuffer& buffer : prepared.plan.buffers) {
    if (buffer.is_for_tasks || request.max_rate == 0) continue;
    for (const uint32_t cpu : prepared.kernel.possible_cpus()) {
      stop_conditions.statistics.push_back(buffer.directory + "per_cpu/cpu" + std::to_string(cpu) + "/stats");
    }
  }
  for (const std::string& module : prepared.plan.selection.awaited_modules) {
    if (!contains(prepared.info.symbols.text(), "\t[" + module + "]")) stop_conditions.modules.push_back(module);
  }
  if (!stop_conditions.modules.empty())
    stop_conditions.module_symbols_offset = offset_before_modules(prepared.kernel.symbols);
  return stop_conditions;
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

LiveStream::LiveStream(const Prepared& prepared, bool is_first, EventSink& sink)
    : prepared_(prepared),
      request_(prepared.settings.request),
      sink_(sink),
      tracker_(prepared.agent, prepared.info, is_first ? prepared.session.command : 0, is_ring() ? nullptr : &sink),
      merger_(prepared.info.formats) {
  const Plan& plan = prepared.plan;
  start_ = {.switch_on = plan.switch_on,
            .switch_off = {plan.switch_off.rbegin(), plan.switch_off.rend()},
            .round_ns = round_interval_for(request_, plan),
            .stop_conditions = stop_conditions_for(prepared),
            .is_paused = request_.paused,
            .redirects_markers = plan.marker_buffer.has_value(),
            .marker_buffer = plan.marker_buffer.value_or("")};
  awaited_modules_ = start_.stop_conditions.modules;
  if (prepared.session.command == 0) {
    start_.watched = request_.scope.processes;
    start_.watched.insert(start_.watched.end(), request_.scope.threads.begin(), request_.scope.threads.end());
  }
  std::erase_if(prepared.info.attachments, [](const Attachment& old) { return old.name == kCoverageAttachment; });
  add_sources(chain_stages());
}

// From the last stage to the first, which it returns.
EventSink& LiveStream::chain_stages() {
  const auto& [agent, settings, session, plan, kernel, info, layouts, cgroup, command] = prepared_;
  EventSink* next = &sink_;
  if (request_.user_stack) {
    start_.sampling = sampling_for(plan, kernel, request_, session, command);
    next = &user_stacks_.emplace(info, plan, *kernel.sources, start_.sampling, *next);
  } else if (tracker_.needs_perf_for_renames()) {
    start_.sampling = {.cpus = kernel.online_cpus(), .ring_bytes = kRenameRingBytes};
  }
  if (cgroup != nullptr) {
    next = &cgroup_filter_.emplace(*cgroup, traced_ids_of(agent, cgroup->processes(), false), info, *next);
    tracker_.set_observer([this](const Event& event) { return cgroup_filter_->follow(event); });
  }
  if (plan.printk == PrintkWay::as_text) {
    next = &printk_text_.emplace(agent, info, kernel, *next);
  } else if (plan.printk != PrintkWay::none) {
    next = &printk_formats_.emplace(agent, info, *next);
  }
  if (is_ring()) next = &ring_start_.emplace(tracker_, sink_, *next);
  return own_filter_.emplace(info, session, request_, tracker_, *next);
}

void LiveStream::add_sources(EventSink& first_stage) {
  for (size_t i = 0; i < prepared_.plan.buffers.size(); ++i) {
    const PlannedBuffer& buffer = prepared_.plan.buffers[i];
    if (buffer.is_read_as_text) continue;
    const PageLayout& layout = prepared_.layouts[i];
    for (const uint32_t cpu : prepared_.kernel.possible_cpus()) {
      start_.sources.push_back({buffer.directory + "per_cpu/cpu" + std::to_string(cpu) + "/trace_pipe_raw",
                                layout.page_size, layout.long_size, layout.data_offset,
                                is_ring() && !buffer.is_for_tasks});
      merger_.add_source(cpu, layout, buffer.is_for_tasks ? tracker_ : first_stage);
    }
  }
}

CaptureOutcome LiveStream::run(uint64_t duration_ns) {
  Agent& agent = prepared_.agent;
  start_.duration_ns = duration_ns;
  start_.outlasts_command = duration_ns != 0 && tracker_.knows_family();
  start_ns_ = previous_round_ns_ = agent.call<wire::Started>(start_).ts_ns;
  agent.stop_when_interrupted();
  if (duration_ns != 0) own_deadline_ns_ = monotonic_ns() + duration_ns;
  if (user_stacks_) user_stacks_->learn_running_processes();
  if (printk_text_) {
    least_clock_offset_ns_ = static_cast<int64_t>(printk_text_->start_ns() - start_ns_);
    most_clock_offset_ns_ = static_cast<int64_t>(printk_text_->look() - start_ns_);
  }
  delivered_ns_ = printk_text_ ? printk_text_->start_ns() : start_ns_;
  sink_.on_time(delivered_ns_);

  const uint64_t backlog_bytes = backlog_for(prepared_);
  for (;;) {
    const auto frame = next_message();
    if (!frame) {
      agent.send(wire::Stop{});
    } else if (frame->is<wire::Pages>()) {
      take_pages(frame->as<wire::Pages>());
    } else if (frame->is<wire::Round>()) {
      end_round(frame->as<wire::Round>());
      if (backlog_bytes > 0) agent.read_ahead(backlog_bytes);
    } else if (frame->is<wire::Stopping>()) {
      const auto stopping = frame->as<wire::Stopping>();
      stopped_ns_ = stopping.ts_ns + most_clock_offset_ns_;
      if (stopping.reason == wire::Stopped::Reason::rate) backlog_limit_.start(monotonic_ns());
    } else {
      return finish(frame->as<wire::Stopped>());
    }
  }
}

CaptureOutcome LiveStream::take_what_is_left() {
  start_ = {.sources = start_.sources, .switch_off = start_.switch_off, .round_ns = kRoundInterval};
  awaited_modules_.clear();
  prepared_.agent.call<wire::Applied>(wire::Apply{});
  return run(1);
}

std::optional<wire::Frame> LiveStream::next_message() {
  try {
    return prepared_.agent.next_message();
  } catch (const AgentLost&) {
    merger_.deliver_until(UINT64_MAX);
    throw;
  }
}

void LiveStream::take_pages(const wire::Pages& pages) {
  for (const ByteView page : pages.pages) {
    if (pages.source == wire::kModuleSymbolsSource) {
      KernelSymbols& symbols = prepared_.info.symbols;
      symbols = KernelSymbols(std::string(symbols.text()) += page);
      std::erase_if(awaited_modules_, [&](const std::string& module) { return contains(page, "\t[" + module + "]"); });
    } else if (is_sampled(pages.source)) {
      take_perf_records(pages.source - start_.sources.size(), page);
    } else {
      merger_.add_page(pages.source, page);
    }
  }
}

void LiveStream::take_perf_records(uint32_t source, ByteView bytes) {
  const wire::Sampling& sampling = start_.sampling;
  if (source >= sampling.cpus.size()) throw Error("zond-agent sent pages of a buffer that does not exist");
  for (PerfRecord& record : parse_perf_records(bytes, sampling.cpus[source], std::popcount(sampling.registers))) {
    if (const auto* rename = std::get_if<PerfRecord::Rename>(&record.what)) {
      tracker_.expect_rename(record.ts_ns, *rename);
    } else if (user_stacks_) {
      user_stacks_->add_record(source, std::move(record));
    }
  }
}

// An event takes its time stamp before it is written, so one round may still miss some that the next one brings.
void LiveStream::end_round(const wire::Round& round) {
  if (printk_text_) {
    // The look comes after the round, so it can only overstate how far that clock is ahead.
    most_clock_offset_ns_ = std::min(most_clock_offset_ns_, static_cast<int64_t>(printk_text_->look() - round.ts_ns));
    least_clock_offset_ns_ = std::min(least_clock_offset_ns_, most_clock_offset_ns_);
  }
  uint64_t safe_ns = std::exchange(previous_round_ns_, round.ts_ns) + least_clock_offset_ns_;
  if (user_stacks_) safe_ns -= kWaitForSamples;
  for (const uint32_t source : round.behind) {
    if (is_sampled(source) && !user_stacks_) continue;
    safe_ns = std::min(safe_ns, is_sampled(source)
                                    ? user_stacks_->complete_until(source - start_.sources.size()) - kWaitForSamples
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
  if (printk_text_ && !is_ring()) printk_text_->deliver_until(ts_ns);
  if (user_stacks_) user_stacks_->on_time(ts_ns);
  tracker_.on_time(ts_ns);
  stop_with_family();
}

void LiveStream::stop_with_family() {
  if (!start_.outlasts_command || !tracker_.has_family_ended()) return;
  start_.outlasts_command = false;
  prepared_.agent.send(wire::Stop{wire::Stop::How::with_command});
}

// After -d, --max-rate or Ctrl-C, what costs most goes first. A recording keeps every event: saving them is quick.
void LiveStream::limit_backlog() {
  Agent& agent = prepared_.agent;
  const uint64_t now_ns = monotonic_ns();
  if (request_.max_rate != 0 && now_ns >= next_read_ahead_ns_) {
    agent.read_ahead(kMostBytesBeforeStopping);
    next_read_ahead_ns_ = now_ns + kRoundInterval;
  }
  if (is_interrupted() || now_ns >= own_deadline_ns_ || agent.is_about_to_stop(wire::Stopped::Reason::rate))
    backlog_limit_.start(now_ns);
  backlog_limit_.advance(now_ns);
  if (user_stacks_ && backlog_limit_.is_half_spent()) user_stacks_->stop_unwinding();
  if (!backlog_limit_.is_spent() || prepared_.settings.is_saved || std::exchange(has_dropped_backlog_, true)) return;
  merger_.drop_events_for(*own_filter_);
  own_filter_->on_loss({.from_ns = delivered_ns_, .until_ns = UINT64_MAX});
  agent.send(wire::Stop{wire::Stop::How::without_the_rest});
}

uint64_t LiveStream::count_dropped_events() {
  std::vector<wire::FileQuery> queries;
  for (const PlannedBuffer& buffer : prepared_.plan.buffers) {
    if (!buffer.is_for_tasks) queries.push_back({buffer.directory + "per_cpu/*/stats"});
  }
  const Files files = prepared_.agent.read(queries);
  uint64_t dropped = merger_.dropped();
  for (const std::string& path : files.matching("*"))
    dropped += parse_number(value_after(files.text(path), "entries:")).value_or(0);
  return dropped;
}

void LiveStream::tell_of_family(wire::Stopped::Reason reason) {
  constexpr size_t kMostNamed = 8;
  const std::set<Tid> all = tracker_.family_processes();
  if (all.empty() || all.contains(prepared_.session.command) || is_interrupted()) return;
  const std::vector<Tid> named(all.begin(), std::next(all.begin(), std::min(all.size(), kMostNamed)));
  const bool is_one = all.size() == 1;
  prepared_.settings.note(fmt::format("the command has ended, and {} that it started still {} (pid {}{}){}",
                                      is_one ? "a process" : std::to_string(all.size()) + " processes",
                                      is_one ? "runs" : "run", fmt::join(named, ", "),
                                      named.size() < all.size() ? ", ..." : "",
                                      reason == wire::Stopped::Reason::command_ended
                                          ? ": with -d, zond follows the children until they end or the time is up"
                                          : ""));
}

void LiveStream::stop_when_signalled(uint64_t now_ns) {
  if (take_trigger_signal()) stop_at_ns_ = std::min(stop_at_ns_, now_ns + request_.ring->after_ns);
  if (now_ns < stop_at_ns_) return;
  stop_at_ns_ = UINT64_MAX;
  prepared_.agent.send(wire::Stop{});
}

void LiveStream::keep_texts() {
  for (const auto& [name, path] : prepared_.plan.kept_texts) {
    Files files = prepared_.agent.read({{path}});
    if (const int error = files.error(path)) throw SystemError("cannot read " + path, error);
    prepared_.info.attachments.push_back({name, files.take(path)});
  }
}

CaptureOutcome LiveStream::finish(const wire::Stopped& stopped) {
  const auto& note = prepared_.settings.note;
  const uint64_t end_ns = stopped.ts_ns + most_clock_offset_ns_;
  if (printk_text_) printk_text_->look();
  merger_.deliver_until(UINT64_MAX, [this] { limit_backlog(); });
  if (printk_text_) printk_text_->deliver_until(end_ns);
  keep_texts();
  if (!is_ring()) sink_.on_time(end_ns);
  // A trigger has stopped the ring some time before, and the calls that were in progress may have returned since.
  if (is_ring() && stopped.reason != wire::Stopped::Reason::alarm) tracker_.tell_changes_until(end_ns, sink_);
  tell_of_family(stopped.reason);

  if (user_stacks_ && user_stacks_->missing() > 0) {
    note("no user stack for " + count_of(user_stacks_->missing(), "hit") +
         ": either the task was ending, or hits came too fast, and then a larger -b helps");
  }
  if (printk_text_ && printk_text_->may_have_lost_lines()) {
    note("trace_printk lines may be missing: the top-level buffer overflowed, or its owner was reading it");
  }
  for (const std::string& path : stopped.files_with_writer)
    note("the capture was stopped, because someone is writing to " + path + ": its probes would wreck the new code");
  for (const std::string& path : stopped.replaced_files)
    note(path + " was replaced during the capture, and programs that loaded the new file were not probed");
  for (const std::string& module : awaited_modules_) note("the module " + module + " was not seen to load");

  CaptureOutcome outcome{read_final_statistics(prepared_.agent, prepared_.plan, prepared_.kernel, note),
                         stopped.ts_ns - start_ns_, stopped.reason};
  outcome.totals.unparsed = merger_.undecodable();
  if (const uint64_t dropped = has_dropped_backlog_ ? count_dropped_events() : 0; dropped > 0) {
    outcome.totals.lost += dropped;
    note(
        fmt::format("{} after the stop, {} still waited for their turn: they are left out, and counted as lost. "
                    "`zond record` keeps up with more",
                    describe_duration(BacklogLimit::kLongest), count_of(dropped, "event")));
  }
  if (ring_start_) {
    outcome.totals.lost = 0;
    prepared_.info.attachments.push_back(
        {kCoverageAttachment, std::to_string(std::max(ring_start_->covered_from_ns, delivered_ns_))});
  }
  return outcome;
}

}  // namespace zond
