#pragma once

#include <tuple>

#include "capture/address_spaces.h"
#include "engine/engine.h"

namespace zond {

// Adds the format of the events that UserStacks makes.
void add_user_stack_format(TraceInfo& info);

// Unwinds the stack that perf has copied at each hit, and passes it on as an event just before the hit's own.
// The frames are text by then, so a recording needs neither the process nor its files.
class UserStacks : public EventSink {
 public:
  UserStacks(const TraceInfo& info, const Readout& readout, const std::vector<std::shared_ptr<const Binary>>& binaries,
             Sources& sources, EventSink& next);

  // For the processes that ran before the sampling began: those that it follows, or all.
  void learn_running_processes();

  // `source` counts the sampling's CPUs.
  void add_record(uint32_t source, PerfRecord record);

  // There is no more time for it, so further hits go without their stacks.
  void stop_unwinding() { is_unwinding_ = false; }

  // The time of the last record that has come from a source.
  uint64_t complete_until(uint32_t source) const { return source < last_times_.size() ? last_times_[source] : 0; }

  void on_event(const Event& event) override;
  void on_loss(const Loss& loss) override;
  void on_time(uint64_t ts_ns) override;

  // The hits whose sample was lost.
  uint64_t missing() const { return missing_; }

 private:
  using Timeline = std::multimap<uint64_t, PerfRecord>;

  Timeline::iterator find_sample(const Event& event, const SampledHits& sampled);
  bool is_sample_of(const PerfRecord& record, const Event& event, const SampledHits& sampled) const;
  void apply_until(uint64_t ts_ns);
  std::string frames_of(const PerfRecord& record, const Event& event, const SampledHits& sampled);
  const std::string& text_of(const StackFrame& frame);
  void emit(const Event& event, std::string_view frames);

  const Architecture& architecture_;
  FileSource& files_;
  const wire::Sampling& sampling_;
  EventSink& next_;
  const EventFormat& stack_format_;
  std::unordered_map<const EventFormat*, SampledHits> sampled_;
  AddressSpaces spaces_;
  std::vector<uint64_t> last_times_;
  Timeline changes_;                                                        // to address spaces
  Timeline samples_;                                                        // and the losses among them
  std::unordered_map<Tid, std::map<uint64_t, uint64_t>> replaced_returns_;  // by the stack pointer at the call
  std::map<std::tuple<const Binary*, uint64_t, bool>, std::string> frame_texts_;
  std::string scratch_;
  uint64_t missing_ = 0;
  bool is_unwinding_ = true;
};

}  // namespace zond
