#include "analysis/hits/recorded.h"

#include "base/strings.h"
#include "decode/field_values.h"
#include "decode/forms/forms.h"
#include "decode/forms/system_call_table.h"
#include "probe/value_type.h"
#include "symbols/architecture.h"

namespace zond {
namespace {

// False if that takes more than the record has.
bool retype(ProbeValue& value, const Field* field, const std::string& type) {
  using Kind = ValueStyle::Kind;
  if (type.empty() || value.form.name == type) return true;
  const auto readable = ValueType::of(type);
  if (field == nullptr || !value.form.name.empty()) return false;
  if (field->shape == Field::Shape::array && readable && readable->length.empty() &&
      (readable->takes == ValueType::Takes::bytes || type == "ip4")) {
    value.style.kind = Kind::text;
    value.form.name = readable->form;
    return true;
  }
  const auto bits = contains("usx", type.substr(0, 1)) ? parse_number<uint32_t>(type.substr(1)) : std::nullopt;
  if (field->shape != Field::Shape::integer || (!bits && !(readable && readable->takes == ValueType::Takes::number)))
    return false;
  const uint32_t own_bits = value.style.kind == Kind::as_fetched ? 8 * field->size : value.style.bits;
  value.style = {.kind = Kind::integer,
                 .bits = std::min(own_bits, bits                  ? *bits
                                            : readable->size != 0 ? 8 * readable->size
                                                                  : 64),
                 .shift = value.style.shift,
                 .addend = value.style.addend,
                 .is_signed = bits ? type[0] == 's' : type == "errno",
                 .is_hex = bits && type[0] == 'x',
                 .may_be_error = type == "errno"};
  if (readable) value.form.name = readable->form;
  return true;
}

// Whether the recorded probe had that very value.
bool was_typed(const Value& value, const ProbeEvent& event) {
  const std::vector<std::string_view> words = split_words(event.typed);
  return includes(words, value.typed) && includes(each_of(event.values, &ProbeValue::name), value.name);
}

bool add_value(Recorded& recorded, const Value& value) {
  for (ProbeEvent& event : recorded.events) {
    if (was_typed(value, event)) return true;
  }
  for (ProbeEvent& event : recorded.events) {
    const auto source =
        std::ranges::find(event.values, value.expression == "$retval" ? "ret" : value.expression, &ProbeValue::name);
    if (source == event.values.end()) continue;
    ProbeValue made = *source;
    made.name = value.name;
    if (!retype(made, recorded.format_of(event).find(made.field), value.type)) return false;
    const auto namesake = std::ranges::find(event.values, made.name, &ProbeValue::name);
    namesake != event.values.end() ? void(*namesake = made) : event.values.push_back(made);
    return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> Recorded::field_names() const {
  std::vector<std::string> names;
  for (const ProbeEvent& event : events) {
    for (const ProbeValue& value : all_values_of(event, format_of(event))) {
      if (!value.is_decoding()) names.push_back(value.name);
    }
  }
  return names;
}

void name_enumerators(Recorded& recorded, const TraceInfo& info) {
  ProbeEvent& event = recorded.events.front();
  if (event.display != ProbeEvent::Display::by_format) return;
  for (ProbeValue& named : fields_with_names(*recorded.format, info)) {
    const auto known = std::ranges::find(event.values, named.name, &ProbeValue::name);
    if (known == event.values.end()) {
      event.values.push_back(std::move(named));
    } else {
      std::ranges::copy(named.style.enumerators, std::back_inserter(known->style.enumerators));
    }
  }
}

bool add_values(Recorded& recorded, const Probe& probe) {
  if (probe.values.empty()) return true;
  for (ProbeEvent& event : recorded.events) {
    event.values = all_values_of(event, recorded.format_of(event));
    if (event.display != ProbeEvent::Display::by_format) continue;
    event.display = recorded.format->kind == EventKind::tracepoint ? ProbeEvent::Display::values
                                                                   : ProbeEvent::Display::place_and_values;
  }
  return std::ranges::all_of(probe.values, [&](const Value& value) { return add_value(recorded, value); });
}

void add_decodings(Recorded& recorded, const TraceInfo& info) {
  const Architecture* architecture = Architecture::of_uname(info.machine);
  for (ProbeEvent& event : recorded.events) {
    std::string_view name = event.name;
    // Only a probe that lists no values has them in the order of the arguments.
    if (!take_prefix(name, "syscall:") || architecture == nullptr || event.role == ProbeEvent::Role::exit ||
        std::ranges::any_of(event.values, &ProbeValue::is_decoding) || !Probe::parse(event.typed).values.empty())
      continue;
    const std::vector<SyscallName> calls = architecture->syscall_names();
    if (const auto call = std::ranges::find(calls, name, &SyscallName::name); call != calls.end())
      name = call->kernel_name;
    const std::vector<ProbeValue> arguments = event.values;
    for (size_t index = 0; index < arguments.size(); ++index) {
      ProbeValue value = arguments[index];
      const ArgumentForm how = form_of_argument(name, architecture->word_size, index, value.name,
                                                value.style.kind == ValueStyle::Kind::pointer);
      const Form* form = find_form(how.form);
      if (form == nullptr || form->bytes != 0 || form->name == "strings" || value.style.kind == ValueStyle::Kind::text)
        continue;
      const size_t related = how.related == ArgumentForm::Related::argument ? how.related_index : index;
      value.form = {how.form, {arguments[std::min(related, arguments.size() - 1)].field}, value.name};
      value.name = "zond_of_" + value.name;
      event.values.push_back(std::move(value));
    }
  }
}

}  // namespace zond
