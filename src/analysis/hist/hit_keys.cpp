#include "analysis/hist/hit_keys.h"

#include <set>

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "decode/watch_event.h"

namespace zond {
namespace {

// The fields that a user may name: not those that zond or the kernel fetch for themselves.
std::vector<std::string> public_fields(const EventFormat& format, const ProbeEvent* probe) {
  std::vector<std::string> names;
  if (probe != nullptr && probe->display != ProbeEvent::Display::by_format) {
    for (const ProbeValue& value : probe->values) names.push_back(value.name);
    return names;
  }
  for (const Field& field : format.fields) {
    if (!field.name.starts_with("__probe_") && !field.name.starts_with("zond_")) names.push_back(field.name);
  }
  return names;
}

const Field* caller_field_of(const EventFormat& format) {
  if (is_watch_event(format)) return format.find(kWatchIpField);
  for (const char* name : kCallerFields) {
    if (const Field* field = find_field(format.fields, name)) return field;
  }
  return nullptr;
}

bool is_in_user_code(const Event& event, const KernelSymbols& symbols) {
  const Field* place =
      event.format->find(event.format->kind == EventKind::return_probe ? "__probe_func" : "__probe_ip");
  return place != nullptr && symbols.find(place->integer(event.data)) == nullptr;
}

}  // namespace

std::optional<NamedValue> NamedValue::find(std::string_view name, const EventFormat& format, const ProbeEvent* probe) {
  if (!includes(public_fields(format, probe), name)) return std::nullopt;
  NamedValue found;
  found.field_ = format.find(name);
  found.is_of_probe_ = format.kind == EventKind::probe || format.kind == EventKind::return_probe;
  for (size_t i = 0; probe != nullptr && i < probe->values.size(); ++i) {
    if (probe->values[i].name == name) found.field_ = found.typed_.emplace(probe->values[i], format).field();
  }
  return found;
}

bool NamedValue::is_text() const {
  if (has_style()) return typed_->style().kind == ValueStyle::Kind::text;
  return field_ != nullptr && field_->shape == Field::Shape::string;
}

bool NamedValue::is_number() const {
  return !is_text() && !is_real() && (field_ == nullptr || field_->shape == Field::Shape::integer);
}

bool NamedValue::is_signed() const {
  return has_style() ? typed_->style().is_signed : field_ != nullptr && field_->is_signed;
}

std::optional<uint64_t> NamedValue::number(ByteView record) const {
  if (has_style()) return typed_->number(record);
  if (field_ == nullptr || !field_->is_in(record) || (typed_ && !typed_->is_known(record))) return std::nullopt;
  return field_->integer(record);
}

void NamedValue::add_number_to(PackedKey& key, uint64_t number) const {
  using Kind = KeyValue::Kind;
  if (!has_style()) {
    return key.add_number(field_->is_pointer ? Kind::pointer
                          : is_signed()      ? Kind::signed_number
                                             : Kind::number,
                          number);
  }
  const ValueStyle& style = typed_->style();
  const Kind kind = style.kind == ValueStyle::Kind::pointer ? Kind::pointer
                    : style.is_signed                       ? Kind::signed_number
                    : style.is_hex                          ? Kind::hex
                                                            : Kind::number;
  key.add_number(kind, number, style.name_of(number));
}

void NamedValue::add_fetched_to(PackedKey& key, uint64_t fetched) const {
  if (field_->is_signed) fetched = sign_extend(fetched, field_->size);
  add_number_to(key, has_style() ? typed_->style().number(fetched) : fetched);
}

void NamedValue::add_to(PackedKey& key, ByteView record) const {
  std::optional<std::string> real;
  std::optional<std::string_view> text;
  if (is_number()) {
    if (const auto value = number(record)) return add_number_to(key, *value);
  } else if (is_real()) {
    if (const auto value = typed_->real_number(record)) text = real.emplace(std::to_string(*value));
  } else if (typed_) {
    text = typed_->text(record);
  } else if (is_text() && !(is_of_probe_ && field_->bytes(record).empty())) {
    text = field_->string(record);
  }
  text ? key.add_text(*text) : key.add_unknown();
}

HitKeys::HitKeys(const TraceInfo& info, const HistogramSpec& spec) : info_(info), spec_(spec) { check_names(); }

HitKeys::Binding HitKeys::bind(const ProbeEvent* probe, const EventFormat& format) const {
  const bool is_pair = probe != nullptr && probe->role == ProbeEvent::Role::entry;
  const auto exit = std::ranges::find_if(info_.probes, [&](const ProbeEvent& other) {
    return is_pair && other.role == ProbeEvent::Role::exit && other.call == probe->call;
  });
  const EventFormat* exit_format = exit != info_.probes.end() ? info_.formats.find(exit->system, exit->event) : nullptr;

  Binding binding;
  for (const std::string& name : spec_.names()) {
    Part part{.value = NamedValue::find(name, format, probe)};
    if (!part.value && exit_format != nullptr) {
      part.value = NamedValue::find(name, *exit_format, &*exit);
      part.is_of_exit = part.value.has_value();
    }
    if (!part.value) part.source = source_of_key(name);
    binding.needs_exit = binding.needs_exit || part.is_of_exit || part.source == KeySource::duration;
    binding.parts.push_back(part);
  }
  return binding;
}

// With several probes, one that lacks a field has it as unknown.
void HitKeys::check_names() const {
  const std::vector<std::string> names = spec_.names();
  std::set<std::string> fields;
  std::set<std::string> found;
  bool has_calls = info_.probes.empty();
  for (const ProbeEvent& probe : info_.probes) {
    const EventFormat* format = info_.formats.find(probe.system, probe.event);
    has_calls = has_calls || probe.role == ProbeEvent::Role::entry || probe.event.starts_with("funcgraph_");
    if (format == nullptr || probe.role == ProbeEvent::Role::context) continue;
    for (const std::string& field : public_fields(*format, &probe)) fields.insert(field);
    for (const std::string& name : names) {
      const std::optional<NamedValue> value = NamedValue::find(name, *format, &probe);
      if (!value) continue;
      if (name == spec_.of && !value->is_number())
        throw UsageError("--of takes a whole number, and '" + name + "' is not one", "--by takes text", "--of");
      if (value->is_array()) throw UsageError("'" + name + "' is an array, which cannot be a key", "", "--by");
      found.insert(name);
    }
  }

  for (const std::string& name : names) {
    if (found.contains(name) || info_.probes.empty()) continue;
    const KeySource source = source_of_key(name);
    const bool is_value = name == spec_.of;
    if (source == KeySource::duration && !is_value)
      throw UsageError("a duration is no key", "--of duration gives buckets", "--by");
    if (source == KeySource::duration && !has_calls) {
      throw UsageError("'" + info_.probes.back().typed + "' has no duration: its hits are moments, not calls",
                       "functions and system calls have one; a recording must have their returns (--returns)", "--of");
    }
    if (source == KeySource::duration || (source != KeySource::field && !is_value)) continue;
    NearMatches near(name);
    for (const std::string& field : fields) near.consider(field);
    throw UsageError("no probe has a field '" + name + "'",
                     near.question(fields.empty() ? "give the probe that value, as in 'vfs_read count'"
                                                  : "the fields are " + join(fields, ", ")) +
                         (is_value ? "" : "\nother keys are comm, pid, tid, cpu, caller, stack and probe"),
                     is_value ? "--of" : "--by");
  }
}

const Event* HitKeys::event_of(const Part& part, const Hit& hit) {
  return hit.phase == Hit::Phase::exit && !part.is_of_exit ? hit.entry : hit.event;
}

void HitKeys::add_caller(const Hit& hit) {
  PackedKey& key = sample_.key;
  const Event& event = hit.entry != nullptr && caller_field_of(*hit.entry->format) != nullptr ? *hit.entry : *hit.event;
  const Field* field = caller_field_of(*event.format);
  if (hit.user_stack != nullptr && is_in_user_code(event, info_.symbols)) {
    if (hit.user_stack->frames.size() > 1) return key.add_text(hit.user_stack->frames[1].user->caller_label);
  } else if (field != nullptr && field->integer(event.data) != 0) {
    return key.add_function(field->integer(event.data));
  } else if (frames_of(hit.stack).size() > 1) {
    return key.add_function(hit.stack->frames[1].address);
  }
  key.add_unknown();
}

void HitKeys::add_part(const Part& part, const Hit& hit) {
  PackedKey& key = sample_.key;
  const Event& event = *hit.event;
  switch (part.source) {
    case KeySource::comm: {
      const std::string_view name = info_.tasks.name(event.tid, event.ts_ns);
      return name == "<...>" ? key.add_unknown() : key.add_text(name);
    }
    case KeySource::pid:
      return key.add_number(KeyValue::Kind::signed_number, info_.tasks.process_of(event.tid, event.ts_ns));
    case KeySource::tid: return key.add_number(KeyValue::Kind::signed_number, event.tid);
    case KeySource::cpu: return key.add_number(KeyValue::Kind::number, hit.cpu());
    case KeySource::probe: return key.add_text(hit.site->name);
    case KeySource::caller: return add_caller(hit);
    case KeySource::stack: return hit.has_stack() ? key.add_stack(hit.stack, hit.user_stack) : key.add_unknown();
    case KeySource::field:
    case KeySource::duration: break;
  }
  const Event* source = event_of(part, hit);
  part.value&& source != nullptr ? part.value->add_to(key, source->data) : key.add_unknown();
}

HitKeys::Sample* HitKeys::sample_of(const Hit& hit) {
  const HitSite& site = *hit.site;
  if (site.index >= bindings_.size()) bindings_.resize(site.index + 1);
  std::optional<Binding>& binding = bindings_[site.index];
  if (!binding) binding = bind(site.probe, site.entry_format != nullptr ? *site.entry_format : *hit.event->format);
  if (binding->needs_exit ? hit.phase == Hit::Phase::entry : !hit.counts()) return nullptr;

  sample_.key.clear();
  for (size_t i = 0; i < spec_.keys.size(); ++i) add_part(binding->parts[i], hit);
  sample_.value = 0;
  if (spec_.of.empty()) return &sample_;
  const Part& part = binding->parts.back();
  const Event* source = event_of(part, hit);
  sample_.is_signed = part.value && part.value->is_signed();
  sample_.value = part.source == KeySource::duration ? hit.duration_ns
                  : part.value && source != nullptr  ? part.value->number(source->data)
                                                     : std::nullopt;
  return &sample_;
}

}  // namespace zond
