#include "analysis/hist/total_keys.h"

#include "base/error.h"

namespace zond {

void TotalKeys::on_task_end(Tid tid) {
  if (ended_.size() < HistogramSpec::kMostCells || ended_.contains(tid)) ended_[tid] = thread_of(tid);
}

TotalKeys::Thread TotalKeys::thread_of(Tid tid) const {
  const auto states = info_.tasks.all().find(tid);
  if (const auto ended = ended_.find(tid); states == info_.tasks.all().end() && ended != ended_.end())
    return ended->second;
  Thread thread{std::string(info_.tasks.name(tid, UINT64_MAX - 1)), info_.tasks.process_of(tid, UINT64_MAX - 1)};
  for (size_t i = 1; states != info_.tasks.all().end() && i < states->second.size(); ++i) {
    const std::string& before = states->second[i - 1].name;
    if (before != states->second[i].name && before != "zond-agent") thread.renamed_ns = states->second[i].since_ns;
  }
  return thread;
}

const NamedValue& TotalKeys::value_of(const std::string& name, const ProbeEvent* event) {
  if (const auto known = values_.find({name, event}); known != values_.end()) return known->second;
  const EventFormat* format = event != nullptr ? info_.formats.find(event->system, event->event) : nullptr;
  const auto value = format != nullptr ? NamedValue::find(name, *format, event) : std::nullopt;
  if (!value) throw Error("the kernel's table has no field '" + name + "'", "--engine host does without it");
  return values_.emplace(std::pair(name, event), *value).first->second;
}

PackedKey TotalKeys::key_of(const Total& total, uint64_t since_ns) {
  using Form = Total::Key::Form;
  PackedKey key;
  for (size_t i = 0; i < total.keys.size(); ++i) {
    const auto& [form, number, text, event, frames] = total.keys[i];
    if (form == Form::value || (form == Form::text && event != nullptr))
      value_of(spec_.keys[i], event).add_fetched_to(key, number, text, info_);
    if (form == Form::text && event == nullptr) key.add_text(text);
    if (form == Form::function) key.add_function(number);
    if (form == Form::number) key.add_number(KeyValue::Kind::number, number);
    if (form == Form::task_id) key.add_number(KeyValue::Kind::signed_number, number);
    if (form == Form::stack) key.add_stack((stack_ = info_.stacks.intern(frames)).get(), nullptr);
    if (form == Form::unknown) key.add_unknown();
    if (form != Form::thread) continue;
    const auto tid = static_cast<Tid>(number);
    const Thread thread = thread_of(tid);
    if (const KeySource source = source_of_key(spec_.keys[i]); source != KeySource::comm) {
      key.add_number(KeyValue::Kind::signed_number, source == KeySource::pid ? thread.process : tid);
      continue;
    }
    if (thread.renamed_ns > since_ns) hits_of_renamed_ += total.hits;
    thread.name == "<...>" ? key.add_unknown() : key.add_text(thread.name);
  }
  return key;
}

}  // namespace zond
