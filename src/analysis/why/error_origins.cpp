#include "analysis/why/error_origins.h"

#include <algorithm>
#include <tuple>

#include "analysis/errors.h"
#include "base/strings.h"
#include "decode/result_probe.h"

namespace zond {
namespace {

constexpr size_t kDeepestFrames = 256;

// For a kernel without types. These are void, and often run just after an error has been put in the result's register.
bool is_surely_void(std::string_view name) {
  return contains(name, "unlock") || name.starts_with("preempt_count_") || name.starts_with("_raw_spin_lock") ||
         name == "__rcu_read_lock" || name == "up_read" || name == "up_write" || name == "kfree" ||
         name == "kmem_cache_free";
}

// Newer kernels let the graph see what a probe does inside the probed call.
bool is_probe_handler(std::string_view name) {
  return name.ends_with("_handler") && (contains(name, "kprobe") || contains(name, "kretprobe"));
}

}  // namespace

ErrorOrigins::ErrorOrigins(const TraceInfo& info, CanFail can_fail)
    : info_(info), can_fail_(std::move(can_fail)), sites_(info) {
  for (const ProbeEvent& probe : info.probes) {
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    if (format == nullptr || chooses_functions(probe)) continue;
    if (probe.begins_a_hit() && !probe.condition.empty()) tested_.insert(probe.typed);
    if (format->kind != EventKind::return_probe || !probe.condition.empty() || probe.name.empty()) continue;
    probed_.insert(probe.name);
    result_probes_.insert(format);
  }
  if (!tested_.empty()) tests_.emplace(info, std::vector<uint32_t>(), meant_calls_);
}

// The tracer and a probe have different addresses for one function.
const ErrorOrigins::Function* ErrorOrigins::function_at(uint64_t address) {
  const Function*& known = by_address_[address];
  if (known != nullptr) return known;
  const std::string name = function_name(info_.symbols, address);
  const auto [function, is_new] = functions_.try_emplace(name);
  if (is_new) {
    const KernelSymbol* symbol = info_.symbols.find(address);
    function->second = {name, can_fail_(name, symbol != nullptr ? symbol->module : ""), probed_.contains(name),
                        is_probe_handler(name)};
    if (!function->second.can_fail && is_surely_void(name)) function->second.can_fail = false;
  }
  return known = &function->second;
}

void ErrorOrigins::on_loss(const Loss& loss) {
  gap_end_ns_ = std::max(gap_end_ns_, loss.until_ns);
  tasks_.clear();
}

void ErrorOrigins::on_task_end(Tid tid) {
  if (tests_) tests_->on_task_end(tid);
  tasks_.erase(tid);
}

// It comes just before its call's end in the graph, or just after.
void ErrorOrigins::on_meant_call(const Hit& hit) {
  if (hit.entry == nullptr || !hit.is_recorded) return;
  Task& task = tasks_[hit.event->task_key()];
  const auto is_its_root = [&](const HitSite* root) { return root != nullptr && root->typed == hit.site->typed; };
  const auto open =
      std::find_if(task.frames.rbegin(), task.frames.rend(), [&](auto& one) { return is_its_root(one.root); });
  const std::optional<Outcome> last = std::exchange(task.untested, std::nullopt);
  // In a recursion it may be either of the two, and is the one that began with it.
  const uint64_t began_ns = hit.entry->ts_ns;
  const auto distance = [&](uint64_t ts_ns) { return std::max(ts_ns, began_ns) - std::min(ts_ns, began_ns); };
  if (last && is_its_root(last->root) && last->ended_ns >= began_ns &&
      (open == task.frames.rend() || distance(last->began_ns) < distance(open->began_ns)))
    return report(*last, task, *hit.event);
  if (open != task.frames.rend()) open->is_meant = true;
}

void ErrorOrigins::on_task_change(const TaskChange& change) {
  if (change.kind == TaskChange::Kind::exec) follow_exec(tasks_, change);
}

void ErrorOrigins::on_event(const Event& event) {
  const EventKind kind = event.format->kind;
  if (tests_ && kind != EventKind::graph_entry && kind != EventKind::graph_exit) tests_->on_event(event);
  const bool is_at_entry = kind == EventKind::probe || kind == EventKind::graph_entry;
  if (const Field* before = is_at_entry ? event.format->find(kResultAtEntryField) : nullptr) {
    const Function* function =
        function_at(event.format->find(kind == EventKind::probe ? "__probe_ip" : "func")->integer(event.data));
    tasks_[event.task_key()].results_at_entry[function] = before->integer(event.data);
  }
  if (kind != EventKind::graph_entry && kind != EventKind::graph_exit && !result_probes_.contains(event.format)) return;
  ++record_count_;
  if (event.ts_ns < gap_end_ns_) return;
  Task& task = tasks_[event.task_key()];
  if (kind == EventKind::graph_entry) return enter(event, task);

  // A function's exit and its return probe come one after the other, in either order.
  const TracerFields& tracer = sites_.tracer_fields();
  const bool is_exit = kind == EventKind::graph_exit;
  const Field* place = is_exit ? tracer.exit_function : event.format->find("__probe_func");
  const Field* result = is_exit ? tracer.return_value : event.format->find("ret");
  Frame* frame = place != nullptr ? unwind_to(task, function_at(place->integer(event.data)), event) : nullptr;
  if (frame == nullptr) return;
  if (result != nullptr && result->is_in(event.data)) frame->result = result->integer(event.data);
  if (is_exit) {
    frame->has_exited = true;
    frame->is_aside = frame->is_aside || (event.flags & event_flag::kInterrupt) != frame->context;
  }
  if (frame->has_exited && (frame->result || !frame->function->has_probe)) leave(task, event);
}

void ErrorOrigins::enter(const Event& event, Task& task) {
  const HitSite* root = sites_.find(event).site;
  // A root whose return probe was missed is still there.
  if (task.frames.size() == kDeepestFrames || (root != nullptr && !task.frames.empty() && task.frames[0].has_exited))
    task.frames.clear();
  if (task.frames.empty()) {
    if (root == nullptr) return;
    task = {.results_at_entry = std::move(task.results_at_entry)};
  }
  Frame frame{.function = function_at(sites_.tracer_fields().address_of(event)),
              .root = root,
              .context = static_cast<uint8_t>(event.flags & event_flag::kInterrupt),
              .can_carry = true,
              .began_ns = event.ts_ns,
              .changes_at_entry = task.result_changes};
  if (root == nullptr) {
    const Frame& caller = task.frames.back();
    frame.is_aside = caller.is_aside || caller.has_exited || caller.result || frame.context != caller.context ||
                     frame.function->is_probe_handler;
    if (const Field* from = event.format->find(kGraphCallerField))
      frame.is_aside = frame.is_aside || function_at(from->integer(event.data))->can_fail == false;
    frame.can_carry = caller.can_carry && !frame.is_aside && frame.function->can_fail != false;
    if (frame.can_carry) task.suspects.emplace(frame.function, task.frames.size());
  }
  task.frames.push_back(std::move(frame));
}

// Finds the open call that this event ends. Those above it will get no more events.
ErrorOrigins::Frame* ErrorOrigins::unwind_to(Task& task, const Function* function, const Event& event) {
  const bool is_exit = event.format->kind == EventKind::graph_exit;
  const auto found = std::find_if(task.frames.rbegin(), task.frames.rend(), [&](const Frame& frame) {
    return frame.function == function && (is_exit ? !frame.has_exited : !frame.result);
  });
  if (found == task.frames.rend()) return nullptr;
  const size_t depth = task.frames.rend() - found;
  while (task.frames.size() > depth) leave(task, event);
  return &task.frames.back();
}

// 0 for a call that did not fail.
int ErrorOrigins::error_of(const Frame& frame, Task& task) const {
  if (!frame.result || frame.is_aside) return 0;
  // An int leaves the upper half of the register zero.
  const int64_t value = *frame.result >> 32 == 0 ? sign_extend(*frame.result, 4) : static_cast<int64_t>(*frame.result);
  if (std::exchange(task.last_result, value) != value) ++task.result_changes;
  if (!is_kernel_error(value) || frame.function->can_fail == false) return 0;
  // A void function that never touches the register seems to return what the call before it did. So does one that
  // only turns an error pointer into an int.
  const auto before = task.results_at_entry.find(frame.function);
  const bool is_unchanged = before != task.results_at_entry.end()
                                ? sign_extend(before->second, 4) == sign_extend(*frame.result, 4)
                                : task.result_changes == frame.changes_at_entry;
  const bool is_echo = !frame.function->can_fail && frame.root == nullptr && is_unchanged;
  return is_echo ? 0 : static_cast<int>(-value);
}

void ErrorOrigins::leave(Task& task, const Event& event) {
  Frame frame = std::move(task.frames.back());
  task.frames.pop_back();
  Frame* caller = task.frames.empty() || frame.is_aside ? nullptr : &task.frames.back();
  if (caller != nullptr) caller->has_callees = true;
  if (caller != nullptr && !frame.result && frame.function->can_fail != false) caller->has_unknown_callee = true;

  const int error_number = error_of(frame, task);
  if (error_number == 0) take(frame, std::nullopt, task, event);
  // A function that is handed an error pointer returns it at once, and is not where it came from.
  const auto is_handed_on = [&](const Lead& lead) {
    return lead.error_number == error_number && lead.path.back() != frame.function;
  };
  if (caller != nullptr && !frame.has_callees && task.result_changes == frame.changes_at_entry &&
      std::ranges::any_of(caller->leads, is_handed_on))
    return;
  if (caller != nullptr && frame.result) {
    // An error that a second try made good has been handled.
    std::erase_if(caller->leads, [&](const Lead& lead) {
      return lead.error_number == error_number || (lead.path.back() == frame.function && error_number == 0);
    });
  }
  if (error_number == 0) return;

  const auto from_callee =
      std::ranges::find_if(frame.leads, [&](const Lead& lead) { return lead.error_number == error_number; });
  Lead lead =
      from_callee != frame.leads.end() ? std::move(*from_callee) : Lead{error_number, {}, !frame.has_unknown_callee};
  lead.path.push_back(frame.function);
  lead.is_certain =
      lead.is_certain && (frame.function->can_fail.has_value() || task.results_at_entry.contains(frame.function));
  take(frame, lead, task, event);
  if (caller != nullptr) caller->leads.push_back(std::move(lead));
}

void ErrorOrigins::take(const Frame& frame, const std::optional<Lead>& lead, Task& task, const Event& event) {
  if (frame.root == nullptr || !frame.result) return;
  const Outcome outcome{frame.root, frame.began_ns, event.ts_ns, lead};
  frame.is_meant || !tested_.contains(frame.root->typed) ? report(outcome, task, event) : void(task.untested = outcome);
}

void ErrorOrigins::report(const Outcome& outcome, const Task& task, const Event& event) {
  const HitSite& root = *outcome.root;
  ++calls_;
  what_was_hit_.insert({root.name, root.typed});
  if (!outcome.lead) return;
  const Lead& lead = *outcome.lead;
  for (const auto& [function, depth] : task.suspects) {
    size_t& least = suspects_.emplace(function, depth).first->second;
    least = std::min(least, depth);
  }
  const auto key = std::pair(lead.error_number, lead.path);
  if (origins_.size() == kMostOrigins && !origins_.contains(key)) {
    ++failures_left_out_;
    return;
  }
  ErrorOrigin& origin = origins_[key];
  origin.is_certain = origin.is_certain || lead.is_certain;
  if (origin.hits++ > 0) return;
  auto names = each_of(lead.path, &Function::name);
  names.back() = root.name;
  origin.probe = root.typed.empty() ? root.name : root.typed;
  origin.error_number = lead.error_number;
  origin.function = names.front();
  origin.chain.assign(names.begin() + 1, names.end());
  origin.tid = event.tid;
  origin.comm = info_.tasks.name(event.tid, event.ts_ns);
}

std::vector<ErrorOrigin> ErrorOrigins::origins() const {
  std::vector<ErrorOrigin> all;
  all.reserve(origins_.size());
  for (const auto& [key, origin] : origins_) all.push_back(origin);
  std::sort(all.begin(), all.end(), [](const ErrorOrigin& a, const ErrorOrigin& b) {
    return std::tie(b.hits, a.probe, a.error_number, a.function, a.chain) <
           std::tie(a.hits, b.probe, b.error_number, b.function, b.chain);
  });
  return all;
}

std::vector<std::string> ErrorOrigins::suspects() const {
  std::set<std::pair<size_t, std::string>> by_depth;
  for (const auto& [function, depth] : suspects_) by_depth.emplace(depth, function->name);
  std::vector<std::string> names;
  names.reserve(by_depth.size());
  for (const auto& [depth, name] : by_depth) names.push_back(name);
  return names;
}

}  // namespace zond
