#include "capture/user_stacks.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "decode/user_stack_text.h"

namespace zond {
namespace {

constexpr uint32_t kFramesOffset = 16;  // after the common fields of any kernel
constexpr size_t kMostTextInOneEvent = 3900;
constexpr size_t kMostCachedFrames = 100'000;

// A task can be preempted between its hit and its sample, but not for this long.
constexpr uint64_t kLongestGap = 2 * kSecond;

}  // namespace

void add_user_stack_format(TraceInfo& info) {
  std::string common;
  for (const Field& field : info.formats.all().front()->common_fields) {
    common += fmt::format("\tfield:{} {};\toffset:{};\tsize:{};\tsigned:{:d};\n", field.type, field.name, field.offset,
                          field.size, field.is_signed);
  }
  const std::string text = fmt::format(
      "name: {}\nID: {}\nformat:\n{}\n\tfield:__data_loc char[] frames;\toffset:{};\tsize:4;\tsigned:0;\n\n"
      "print fmt: \"%s\", __get_str(frames)\n",
      kUserStackEvent, info.formats.id_limit(), common, kFramesOffset);
  info.formats.add(EventFormat::parse(kUserStackSystem, text, info.layout));
  info.probes.push_back({.system = kUserStackSystem, .event = kUserStackEvent, .role = ProbeEvent::Role::context});
}

UserStacks::UserStacks(const TraceInfo& info, const Readout& readout,
                       const std::vector<std::shared_ptr<const Binary>>& binaries, Sources& sources, EventSink& next)
    : architecture_(sources.architecture()),
      files_(sources.files()),
      sampling_(readout.start.sampling),
      next_(next),
      stack_format_(*info.formats.find(kUserStackSystem, kUserStackEvent)),
      spaces_(files_, binaries),
      last_times_(sampling_.cpus.size(), kSecond) {
  for (const SampledHits& hits : readout.sampled) sampled_[hits.format] = hits;
}

void UserStacks::learn_running_processes() {
  if (!sampling_.processes.empty() || !sampling_.threads.empty()) {
    for (const Tid process : sampling_.processes) spaces_.read_from_proc(process);
    return;
  }
  for (const std::string& name : files_.list("/proc")) {
    if (const auto process = parse_number<Tid>(name)) spaces_.read_from_proc(*process);
  }
}

void UserStacks::add_record(uint32_t source, PerfRecord record) {
  const bool is_sample =
      std::holds_alternative<PerfRecord::Sample>(record.what) || std::holds_alternative<PerfRecord::Lost>(record.what);
  const uint64_t ts_ns = last_times_[source] = record.ts_ns;
  if (is_unwinding_) (is_sample ? samples_ : changes_).emplace(ts_ns, std::move(record));
}

bool UserStacks::is_sample_of(const PerfRecord& record, const Event& event, const SampledHits& sampled) const {
  const auto* sample = std::get_if<PerfRecord::Sample>(&record.what);
  return sample != nullptr && stack_format_.find("common_type")->integer(sample->event) == sampled.id &&
         static_cast<Tid>(stack_format_.find("common_pid")->integer(sample->event)) == event.tid;
}

// The task's nearest sample on the right side of the hit. Across a loss, that could be another hit's.
UserStacks::Timeline::iterator UserStacks::find_sample(const Event& event, const SampledHits& sampled) {
  const auto is_loss_here = [&](const PerfRecord& record) {
    return std::holds_alternative<PerfRecord::Lost>(record.what) && record.cpu == event.cpu;
  };
  if (sampled.is_before) {
    for (auto at = samples_.upper_bound(event.ts_ns); at != samples_.begin();) {
      if (is_sample_of((--at)->second, event, sampled)) return at;
    }
    return samples_.end();
  }
  auto at = samples_.lower_bound(event.ts_ns);
  for (; at != samples_.end() && !is_sample_of(at->second, event, sampled); ++at) {
    if (is_loss_here(at->second)) return samples_.end();
  }
  return at != samples_.end() && at->second.cpu == event.cpu ? at : samples_.end();
}

void UserStacks::apply_until(uint64_t ts_ns) {
  for (; !changes_.empty() && changes_.begin()->first <= ts_ns; changes_.erase(changes_.begin()))
    spaces_.apply(changes_.begin()->second);
}

const std::string& UserStacks::text_of(const StackFrame& frame) {
  const auto describe = [&] {
    std::string lines;
    for (const UserFrame& each : describe_frame(frame)) lines += encode_user_frame(each) + "\n";
    return lines;
  };
  if (frame.code.binary == nullptr) return scratch_ = describe();
  if (frame_texts_.size() > kMostCachedFrames) frame_texts_.clear();
  std::string& text = frame_texts_[{frame.code.binary, frame.code.address, frame.is_return_address}];
  return text.empty() ? text = describe() : text;
}

std::string UserStacks::frames_of(const PerfRecord& record, const Event& event, const SampledHits& sampled) {
  const auto& sample = std::get<PerfRecord::Sample>(record.what);
  if (sample.registers.empty() || sample.stack.empty()) return {};  // a kernel thread
  const auto value_of = [&](uint8_t bit) {
    return sample.registers[std::popcount(sampling_.registers & ((uint64_t{1} << bit) - 1))];
  };
  ThreadSnapshot thread{.program_counter = value_of(architecture_.perf_program_counter), .stack = sample.stack};
  for (size_t i = 0; i < architecture_.perf_registers.size(); ++i)
    thread.registers[i] = value_of(architecture_.perf_registers[i]);

  const auto locate = [&](uint64_t address) { return spaces_.locate(record.process, address); };
  const auto is_trampoline = [&](uint64_t address) { return locate(address).file == "[uprobes]"; };
  auto& replaced = replaced_returns_[event.tid];
  const uint64_t stack_pointer = *thread.registers[architecture_.stack_pointer];
  replaced.erase(replaced.begin(), replaced.lower_bound(stack_pointer));
  bool is_innermost = true;
  const Unwinder unwinder{architecture_, locate, [&](uint64_t return_address, uint64_t frame_address) {
                            if (is_trampoline(return_address))
                              return replaced.contains(frame_address) ? replaced[frame_address] : return_address;
                            if (std::exchange(is_innermost, false) && sampled.has_return_probe)
                              replaced[frame_address] = return_address;
                            return return_address;
                          }};
  std::string text;
  for (const StackFrame& frame : unwinder.unwind(thread)) text += text_of(frame);
  if (replaced.empty()) replaced_returns_.erase(event.tid);
  return text;
}

void UserStacks::emit(const Event& event, std::string_view frames) {
  const Field& field = stack_format_.fields.front();
  do {
    const std::string_view part = frames.substr(0, kMostTextInOneEvent);
    frames.remove_prefix(part.size());
    const Field& last_common = stack_format_.common_fields.back();
    scratch_.assign(event.data.substr(0, last_common.offset + last_common.size)).resize(field.offset + field.size);
    store<uint16_t>(scratch_.data(), stack_format_.id, field.swap);
    store<uint32_t>(scratch_.data() + field.offset, (part.size() + 1) << 16 | scratch_.size(), field.swap);
    scratch_.append(part).append(4 - part.size() % 4, '\0');
    Event stack = event;
    stack.format = &stack_format_;
    stack.data = scratch_;
    next_.on_event(stack);
  } while (!frames.empty());
}

void UserStacks::on_event(const Event& event) {
  if (const auto sampled = sampled_.find(event.format); sampled != sampled_.end()) {
    if (const auto sample = is_unwinding_ ? find_sample(event, sampled->second) : samples_.end();
        sample != samples_.end()) {
      apply_until(event.ts_ns);
      emit(event, frames_of(sample->second, event, sampled->second));
      samples_.erase(sample);
    } else {
      ++missing_;
    }
  }
  next_.on_event(event);
}

// The samples of the hits that were lost must not be taken for those of later ones.
void UserStacks::on_loss(const Loss& loss) {
  for (auto at = samples_.lower_bound(loss.from_ns); at != samples_.end() && at->first < loss.until_ns;)
    at = at->second.cpu == loss.cpu ? samples_.erase(at) : std::next(at);
  next_.on_loss(loss);
}

void UserStacks::on_time(uint64_t ts_ns) {
  apply_until(ts_ns);
  // Samples of hits that never come here, as other tasks' do not, are dropped soon: they are large.
  constexpr size_t kMostKeptSamples = 2000;
  while (!samples_.empty() && samples_.begin()->first < ts_ns &&
         (samples_.size() > kMostKeptSamples || samples_.begin()->first + kLongestGap < ts_ns)) {
    samples_.erase(samples_.begin());
  }
}

}  // namespace zond
