#include "analysis/timeline.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"

namespace zond {
namespace {

// These keep memory bounded, whatever a program writes as markers.
constexpr size_t kDeepestSlices = 1024;
constexpr size_t kMostCounters = 10'000;

bool is_interrupt_name(const EventFormat& format, std::string_view name) {
  return format.system == "irq_vectors" ||
         includes(split_words("irq_handler softirq ipi local_timer reschedule irq_work call_function "
                              "call_function_single"),
                  name);
}

std::string interrupt_title(const Event& event, std::string_view kind, const std::vector<const Field*>& fields) {
  static const auto kSoftirqs = split_words("HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU");
  const Field* number = fields[0];
  const Field* name = fields[1];
  std::string title(kind == "irq_handler" ? "irq" : kind);
  if (number != nullptr) {
    const uint64_t value = number->integer(event.data);
    const bool has_name = kind == "softirq" && value < kSoftirqs.size();
    title += " " + (has_name ? std::string(kSoftirqs[value]) : std::to_string(value));
  }
  if (name != nullptr && name->shape == Field::Shape::string) title += " " + std::string(name->string(event.data));
  return title;
}

// Text has a letter in place of the kernel's bit. The bit above them all stands for a task that was preempted.
int64_t task_state_of(const Field& field, const Event& event) {
  if (field.shape != Field::Shape::string) return static_cast<int64_t>(field.integer(event.data));
  const std::string_view text = field.string(event.data);
  const size_t bit = std::string_view("SDTtXZPI+").find_first_of(text);
  return bit == text.npos ? 0 : int64_t{1} << bit;
}

std::optional<double> counter_value_of(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_number = error == std::errc() && end == text.data() + text.size() && std::isfinite(value);
  return is_number ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string_view Track::kind_name() const {
  static constexpr std::string_view kNames[] = {"running", "interrupts", "losses", "calls",
                                                "probes",  "markers",    "events", "counter"};
  return kNames[static_cast<size_t>(kind)];
}

const Timeline::Meaning& Timeline::meaning_of(const EventFormat& format) {
  if (format.id >= meanings_.size()) meanings_.resize(format.id + 1);
  Meaning& meaning = meanings_[format.id];
  if (meaning.is != Meaning::Is::unknown) return meaning;

  meaning.is = is_message(format.kind) ? Meaning::Is::message : Meaning::Is::instant;
  if (format.kind != EventKind::tracepoint) return meaning;
  const std::string stem = format.name.substr(0, format.name.rfind('_'));
  if (format.name == "sched_switch") {
    for (const std::string_view name :
         split_words("prev_pid prev_comm prev_prio next_pid next_comm next_prio prev_state")) {
      meaning.fields.push_back(format.find(name));
    }
    if (!includes(meaning.fields, nullptr)) meaning.is = Meaning::Is::task_switch;
  } else if (is_interrupt_name(format, stem) && (format.name == stem + "_entry" || format.name == stem + "_exit")) {
    meaning = {format.name.ends_with("_exit") ? Meaning::Is::interrupt_exit : Meaning::Is::interrupt_entry,
               stem,
               {format.find(stem == "softirq" ? "vec" : "irq"), format.find("name")}};
  }
  return meaning;
}

Timeline::Cpu& Timeline::cpu_of(uint32_t number) {
  for (uint32_t next = cpus_.size(); next <= number; ++next)
    cpus_.emplace_back().identity = {.cpu = next, .owner = "CPU " + std::to_string(next)};
  return cpus_[number];
}

Timeline::Task& Timeline::task_of(Tid tid, uint32_t cpu) {
  const int64_t key = tid != 0 ? tid : -1 - int64_t{cpu};
  return *task_cache_.get(key, [&] {
    const TaskState* state = info_.tasks.find(tid, UINT64_MAX);
    Task& task = tasks_[key];
    task.identity = {.cpu = cpu, .tid = std::max(tid, 0), .process = state != nullptr ? state->process : 0};
    if (task.identity.process <= 0) task.identity.process = task.identity.tid;
    task.identity.owner = info_.tasks.name(tid, UINT64_MAX);
    if (tid <= 0) task.identity.owner += " on CPU " + std::to_string(cpu);
    return &task;
  });
}

const Track& Timeline::add_track(Track track) {
  track.index = tracks_.size();
  const Track& added = tracks_.emplace_back(std::move(track));
  sink_.on_track(added);
  return added;
}

const Track& Timeline::track_of(Owner& owner, Track::Kind kind) {
  const Track*& track = owner.tracks[static_cast<size_t>(kind)];
  if (track == nullptr) {
    owner.identity.kind = kind;
    track = &add_track(owner.identity);
  }
  return *track;
}

void Timeline::on_hit(const Hit& hit) {
  const Event& event = *hit.event;
  now_ns_ = std::max(now_ns_, event.ts_ns);
  if (event.format->kind == EventKind::graph_entry || event.format->kind == EventKind::graph_exit ||
      hit.site->is_in_program_graph())
    return;
  // Spans overlap as they like, which the slices of one track may not.
  if (hit.site->is_span)
    return sink_.on_instant({events_track(event.tid, event.cpu), hit.site->name, &hit}, event.ts_ns);
  if (hit.phase == Hit::Phase::entry || hit.entry != nullptr) return on_probe(hit);
  switch (const Meaning& meaning = meaning_of(*event.format); meaning.is) {
    case Meaning::Is::task_switch: return on_switch(event, meaning);
    case Meaning::Is::interrupt_entry:
    case Meaning::Is::interrupt_exit: return on_interrupt(event, meaning);
    case Meaning::Is::message: return on_message(hit);
    default: sink_.on_instant({events_track(event.tid, event.cpu), hit.site->name, &hit}, event.ts_ns);
  }
}

void Timeline::on_context_switch(const Event& event) {
  now_ns_ = std::max(now_ns_, event.ts_ns);
  const Meaning& meaning = meaning_of(*event.format);
  if (meaning.is == Meaning::Is::task_switch) on_switch(event, meaning);
}

void Timeline::on_switch(const Event& event, const Meaning& meaning) {
  const auto side = [&](size_t first) {
    return TaskSwitch::Side{static_cast<Tid>(meaning.fields[first]->integer(event.data)),
                            meaning.fields[first + 1]->string(event.data),
                            static_cast<int32_t>(meaning.fields[first + 2]->integer(event.data))};
  };
  const TaskSwitch change{event, side(0), side(3), task_state_of(*meaning.fields[6], event)};
  sink_.on_switch(change);

  // If another task leaves than the one that came, a filter has hidden the switches between.
  Cpu& cpu = cpu_of(event.cpu);
  if (cpu.running == change.from.tid && change.from.tid > 0)
    sink_.on_run({track_of(cpu, Track::Kind::running), change.from.name}, change.from.tid, cpu.run.ts_ns, event.ts_ns);
  if (cpu.running && cpu.running != change.from.tid) are_switches_hidden_ = true;
  cpu.running = change.to.tid;
  cpu.run.name = change.to.name;
  cpu.run.ts_ns = event.ts_ns;
}

// What never finished has no known length.
void Timeline::drop_interrupts(Cpu& cpu, size_t kept) {
  for (; cpu.interrupts.size() > kept; cpu.interrupts.pop_back()) {
    const Open& open = cpu.interrupts.back();
    sink_.on_slice({track_of(cpu, Track::Kind::interrupts), open.name}, open.ts_ns, open.ts_ns,
                   cpu.interrupts.size() - 1);
  }
}

void Timeline::drop_probes(Task& task, size_t kept) {
  for (; task.probes.size() > kept; task.probes.pop_back()) {
    const auto [site, ts_ns] = task.probes.back();
    sink_.on_slice({track_of(task, Track::Kind::probes), site->name}, ts_ns, ts_ns, task.probes.size() - 1);
  }
}

void Timeline::on_interrupt(const Event& event, const Meaning& meaning) {
  Cpu& cpu = cpu_of(event.cpu);
  size_t depth = 0;
  while (depth < cpu.interrupts.size() && cpu.interrupts[depth].interrupt != meaning.interrupt) ++depth;
  if (meaning.is == Meaning::Is::interrupt_entry) {
    drop_interrupts(cpu, depth);
    cpu.interrupts.push_back(
        {interrupt_title(event, meaning.interrupt, meaning.fields), event.ts_ns, meaning.interrupt});
    return;
  }
  const Track& track = track_of(cpu, Track::Kind::interrupts);
  if (depth == cpu.interrupts.size())
    return sink_.on_slice({track, event.format->name}, event.ts_ns, event.ts_ns, depth);
  drop_interrupts(cpu, depth + 1);
  sink_.on_slice({track, cpu.interrupts.back().name}, cpu.interrupts.back().ts_ns, event.ts_ns, depth);
  cpu.interrupts.pop_back();
}

void Timeline::on_probe(const Hit& hit) {
  Task& task = task_of(hit.event->tid, hit.event->cpu);
  if (hit.phase == Hit::Phase::entry) {
    if (task.probes.size() == kDeepestSlices) drop_probes(task, 0);
    task.probes.emplace_back(hit.site, hit.event->ts_ns);
    return;
  }
  const auto entry = std::find(task.probes.rbegin(), task.probes.rend(), std::pair(hit.site, hit.entry->ts_ns));
  if (entry != task.probes.rend()) {
    drop_probes(task, task.probes.rend() - entry);
    task.probes.pop_back();
  }
  // A call whose end was never seen is known to have lasted only for as long as it was seen to be open.
  const uint64_t begin_ns = hit.entry->ts_ns;
  const uint64_t end_ns = hit.is_recorded ? std::max(begin_ns, hit.event->ts_ns) : begin_ns + hit.open_ns.value_or(0);
  sink_.on_slice({track_of(task, Track::Kind::probes), hit.site->name, &hit}, begin_ns, end_ns, task.probes.size());
}

void Timeline::on_message(const Hit& hit) {
  const Event& event = *hit.event;
  const std::string_view text = printer_.message(event);
  if (!on_marker(event, text)) sink_.on_instant({events_track(event.tid, event.cpu), text, &hit}, event.ts_ns);
}

// The texts of systrace: B|PID|NAME, E or E|PID, and C|PID|NAME|VALUE.
bool Timeline::on_marker(const Event& event, std::string_view text) {
  const std::string_view letter = take_until(text, '|');
  const std::optional<Tid> process = parse_number<Tid>(take_until(text, '|'));
  Task& task = task_of(event.tid, event.cpu);
  if (letter == "B" && process) {
    if (task.markers.size() == kDeepestSlices) {
      ++task.markers_left_out;
      return false;
    }
    task.markers.push_back({std::string(text)});
    sink_.on_begin({track_of(task, Track::Kind::markers), text}, event.ts_ns);
    return true;
  }
  if (letter == "E" && !task.markers.empty()) {
    if (task.markers_left_out > 0) {
      --task.markers_left_out;
      return false;
    }
    finish_marker(task, event.ts_ns);
    return true;
  }

  const size_t bar = text.rfind('|');
  const auto value =
      letter == "C" && process && bar != text.npos ? counter_value_of(text.substr(bar + 1)) : std::nullopt;
  if (!value) return false;
  const std::pair key(std::max(*process, 0), std::string(text.substr(0, bar)));
  auto counter = counters_.find(key);
  if (counter == counters_.end()) {
    if (counters_.size() == kMostCounters) return false;
    const Track track{.kind = Track::Kind::counter, .tid = key.first, .process = key.first, .owner = key.second};
    counter = counters_.emplace(key, &add_track(track)).first;
  }
  sink_.on_counter(*counter->second, event.ts_ns, *value);
  return true;
}

void Timeline::finish_marker(Task& task, uint64_t ts_ns) {
  sink_.on_finish({track_of(task, Track::Kind::markers), task.markers.back().name}, ts_ns);
  task.markers.pop_back();
}

void Timeline::on_tree(const CallTree& tree) {
  Task& task = task_of(tree.tid, tree.calls.front().cpu);
  const Track& track = track_of(task, Track::Kind::calls);
  // Text rounds its times, and gives a call without callees only one. Time must still not run backwards.
  const auto advance = [&](uint64_t ts_ns) { return task.calls_until_ns = std::max(task.calls_until_ns, ts_ns); };
  const auto finish_down_to = [&](uint32_t depth) {
    for (; open_calls_.size() > depth; open_calls_.pop_back()) {
      const Call& call = *open_calls_.back();
      if (call.state == Call::State::goes_on) continue;
      sink_.on_finish({track, call.function->name, nullptr, &call},
                      advance(std::max(call.end_ns, call.ts_ns + call.duration_ns)));
    }
  };
  for (const Call& call : tree.calls) {
    if (call.state == Call::State::note) continue;
    finish_down_to(call.depth);
    if (!call.began_earlier)
      sink_.on_begin({track, call.function->name, nullptr, &call, tree.values_of(call)}, advance(call.ts_ns));
    open_calls_.push_back(&call);
  }
  finish_down_to(0);
  now_ns_ = std::max(now_ns_, task.calls_until_ns);
}

// Nothing that was open on that CPU can be trusted after the gap.
void Timeline::on_loss(const Loss& loss) {
  Cpu& cpu = cpu_of(loss.cpu);
  drop_interrupts(cpu, 0);
  cpu.running.reset();
  const std::string name = loss.count ? "lost " + count_of(*loss.count, "event") : "lost events";
  const uint64_t from_ns = loss.from_ns == 0 ? loss.until_ns : std::min(loss.from_ns, loss.until_ns);
  sink_.on_slice({track_of(cpu, Track::Kind::losses), name}, from_ns, loss.until_ns, 0);
}

void Timeline::on_end() {
  for (Cpu& cpu : cpus_) {
    drop_interrupts(cpu, 0);
    if (are_switches_hidden_ || cpu.running.value_or(0) <= 0 || now_ns_ <= cpu.run.ts_ns) continue;
    sink_.on_run({track_of(cpu, Track::Kind::running), cpu.run.name}, *cpu.running, cpu.run.ts_ns, now_ns_);
  }
  for (auto& [key, task] : tasks_) {
    drop_probes(task, 0);
    while (!task.markers.empty()) finish_marker(task, now_ns_);
  }
}

}  // namespace zond
