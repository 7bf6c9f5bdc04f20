#include "capture/perf/perf_stream.h"

#include "base/strings.h"

namespace zond {

PerfStream::PerfStream(const wire::Sampling& sampling, Agent& agent, const TraceInfo& info, const Session& session,
                       TaskTracker& tracker, UserStacks* user_stacks)
    : sampling_(sampling), agent_(agent), info_(info), session_(session), tracker_(tracker), user_stacks_(user_stacks) {
  for (size_t i = 0; i < sampling.ring_count(); ++i)
    rings_.push_back(
        {sampling.cpus[i % sampling.cpus.size()], i >= sampling.cpus.size(), wire::RecentStacks(sampling.stack_bytes)});
}

void PerfStream::make_activity(PageMerger& merger, EventSink& sink) {
  std::vector<uint32_t> cpus = each_of(rings_, &Ring::cpu);
  cpus.push_back(0);
  activity_.emplace(info_, cpus, merger, sink);
}

void PerfStream::add_found(std::vector<FoundTask> tasks, uint64_t ts_ns) {
  if (!activity_) return;
  for (FoundTask& found : tasks) {
    activity_->add_found(rings_.size(), ts_ns, found.task, found.state, found.place.kernel_stack);
    if (found.place.stack.empty()) continue;
    user_stacks_->add_sample({ts_ns, 0, found.process, std::move(found.place)}, activity_->formats().found->id,
                             found.task);
  }
  activity_->flush(rings_.size());
}

Tid PerfStream::task_on(Ring& ring, int32_t thread) {
  if (!agent_.welcome().is_in_pid_namespace) return thread;
  if (!ring.running && thread > 0) ring.running = traced_ids_of(agent_, {thread}, false).front();
  return ring.running.value_or(0);
}

void PerfStream::take_sample(uint32_t index, PerfRecord record) {
  Ring& ring = rings_[index];
  auto& sample = std::get<PerfRecord::Sample>(record.what);
  const PerfRecord::SentStack sent = std::exchange(sample.sent_stack, {});
  sample.stack =
      sent.size_in_full ? ring.stacks.apply_changes(sample.thread, *sent.size_in_full, sent.bytes) : sent.bytes;
  Event event{.ts_ns = record.ts_ns, .cpu = ring.cpu};
  if (sample.event.empty()) {
    const Tid task = task_on(ring, sample.thread);
    // The last samples of a task that has been reaped have no id.
    if (!activity_ || task < 0 || !activity_->add_sample(index, record.ts_ns, task, sample)) return;
    if (!includes(session_.own_tasks, task))
      user_stacks_->add_sample(std::move(record), ActivityPages::kIdOfCounters, task);
  } else if (!info_.formats.decode(sample.event, event)) {
    return;
  } else if (sample.has_user_part) {
    user_stacks_->add_sample(std::move(record), event.format->id, event.tid);
  } else {
    if (ring.is_second && activity_) activity_->add_scheduling(index, event, sample.kernel_stack);
    if (const Field* next = event.format->find("next_pid")) ring.running = static_cast<Tid>(next->integer(event.data));
  }
}

void PerfStream::take_change(uint32_t index, PerfRecord record) {
  Ring& ring = rings_[index];
  if (const auto* lost = std::get_if<PerfRecord::Lost>(&record.what); lost != nullptr) {
    if (activity_) lost_ += lost->count;
    if (!ring.is_second) return user_stacks_->add_loss_of_samples(std::move(record));
    if (activity_) activity_->add_gap(index, record.ts_ns, lost->count);
  }
  if (std::holds_alternative<PerfRecord::Exec>(record.what) && activity_ && activity_->formats().has_waits())
    activity_->add_found(index, record.ts_ns, task_on(ring, record.process), RunState::runnable, {});
  user_stacks_->add_change(std::move(record));
}

void PerfStream::take(uint32_t ring, ByteView bytes) {
  if (ring >= rings_.size()) throw Error("zond-agent sent pages of a buffer that does not exist");
  for (PerfRecord& record : parse_perf_records(bytes, rings_[ring].cpu, sampling_.registers)) {
    rings_[ring].last_ns = record.ts_ns;
    if (const auto* rename = std::get_if<PerfRecord::Rename>(&record.what)) {
      tracker_.expect_rename(record.ts_ns, *rename);
    } else if (std::holds_alternative<PerfRecord::Throttled>(record.what)) {
      ++throttled_;
    } else if (user_stacks_ != nullptr) {
      const bool is_sample = std::holds_alternative<PerfRecord::Sample>(record.what);
      is_sample ? take_sample(ring, std::move(record)) : take_change(ring, std::move(record));
    }
  }
  if (activity_) activity_->flush(ring);
}

bool PerfStream::prepare_for(ByteView bytes) {
  constexpr int32_t kForItsFiles = 0;  // in place of a thread
  for (const PerfRecord& record : parse_perf_records(bytes, 0, sampling_.registers)) {
    const int32_t process = record.process;
    if (const auto* sample = std::get_if<PerfRecord::Sample>(&record.what)) {
      if (sample->thread <= 0 || includes(session_.own_tasks, process)) continue;
      if (prepared_.emplace(process, sample->thread).second) tracker_.make_known(sample->thread);
      const bool is_new = sample->register_mask != 0 && prepared_.emplace(process, kForItsFiles).second;
      if (is_new && !user_stacks_->keep_files_of(process, sample->thread)) return false;
    } else if (std::holds_alternative<Mapping>(record.what)) {
      prepared_.erase({process, kForItsFiles});
    } else if (std::holds_alternative<PerfRecord::Exit>(record.what)) {
      if (process == session_.command) return false;
      prepared_.erase(prepared_.lower_bound({process, 0}), prepared_.lower_bound({process + 1, 0}));
    }
  }
  return true;
}

void PerfStream::finish(TraceTotals& totals, const Tell& tell) const {
  totals.lost += lost_;
  if (throttled_ == 0 || !activity_) return;
  tell({"the kernel paused the sampling " + count_of(throttled_, "time") + ", so the totals are too small",
        "give a lower --rate; the limit is kernel.perf_event_max_sample_rate"});
}

}  // namespace zond
