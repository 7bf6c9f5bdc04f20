// What a probe can make of a tracepoint's fields: names for their numbers, other types, and what they point to.
#include <fmt/format.h>

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "decode/field_values.h"
#include "probe/condition.h"
#include "resolve/kernel/kernel.h"
#include "resolve/readable_values.h"
#include "resolve/site_values.h"
#include "symbols/architecture.h"
#include "symbols/kernel/btf.h"
#include "target/sources.h"

namespace zond {
namespace {

const Btf* btf_of(const Kernel& kernel) { return kernel.sources != nullptr ? kernel.sources->btf("") : nullptr; }

const Tracepoint& tracepoint_of(const Site& site) { return *std::get<const Tracepoint*>(site.place); }

void replace_enumerators(Condition& condition, const std::function<void(Comparison&)>& replace) {
  if (condition.kind == Condition::Kind::comparison && !condition.comparison.is_number) replace(condition.comparison);
  for (Condition& operand : condition.operands) replace_enumerators(operand, replace);
}

Fetch fetch_of_field(const Field& field, const Site& site) {
  Fetch fetch{{Operand::Base::event_field, field.name}, "string"};
  const auto named = std::ranges::find(site.named_fields, field.name, &ProbeValue::name);
  fetch.style = named != site.named_fields.end() ? named->style : value_of_field(field).style;
  if (named != site.named_fields.end()) fetch.form = named->form.name;
  if (field.shape == Field::Shape::string) return fetch;
  const bool is_array = field.shape == Field::Shape::array;
  fetch.type = fmt::format("{}{}", field.is_signed ? 's' : 'u', 8 * (is_array ? field.element_size : field.size));
  if (is_array) fetch.type += fmt::format("[{}]", std::max(field.size / field.element_size, 1U));
  if (is_array && field.storage != Field::Storage::fixed)
    fetch.type = fmt::format("{}[{}]", kBytesType, ValueType::kMostBytes);
  return fetch;
}

Fetch retyped(const Field& field, Fetch own, const Value& value, uint32_t word_size) {
  if (value.type.empty()) return own;
  if (field.shape == Field::Shape::integer)
    return fetch_as(Location::computed(own.operand), own.style, value.type, word_size);
  const auto type = ValueType::of(value.type);
  if (!type || (type->takes != ValueType::Takes::bytes && type->form != "ip4"))
    throw UsageError(fmt::format("'{}' is an array, which cannot be shown as {}", field.name, value.type));
  own.style.kind = ValueStyle::Kind::text;
  own.form = type->form;
  own.length_name = type->length;
  return own;
}

// Most pointers are declared as void. Such a field is named after the tracepoint's argument, which has a type.
Type pointee_type_of(const Field& field, const Tracepoint& tracepoint, const Btf& btf) {
  const std::vector<std::string_view> words = split_words(field.type);
  if (const auto keyword = std::ranges::find(words, "struct"); words.end() - keyword >= 2)
    return btf.find_record(keyword[1].substr(0, keyword[1].find('*')));
  for (const Member& parameter : btf.find_function("__traceiter_" + tracepoint.name).value_or(Prototype()).parameters) {
    std::string_view rest = field.name;
    if (take_prefix(rest, parameter.name) && includes(std::array{"", "addr", "_addr", "_ptr"}, rest))
      return parameter.type.underlying().info().target;
  }
  return {};
}

Fetch fetch_behind(const Resolving& resolving, const Tracepoint& tracepoint, const Field& field, const Value& value) {
  const Btf* btf = btf_of(resolving.kernel);
  if (btf == nullptr)
    throw Error(fmt::format("this kernel has no BTF (CONFIG_DEBUG_INFO_BTF), so '{}' cannot be followed", value.typed));
  const Type pointee = field.is_pointer ? pointee_type_of(field, tracepoint, *btf) : Type();
  if (pointee.underlying().info().kind != TypeKind::record) {
    throw Error(fmt::format("'{}' cannot be followed: {} of {} is {}, and nothing says that it points to a struct",
                            value.typed, field.name, tracepoint.name, field.type));
  }
  const Operand pointer{Operand::Base::event_field, field.name};
  const SourceScope scope{.function = tracepoint.name,
                          .architecture = &resolving.kernel.sources->architecture(),
                          .is_kernel = true,
                          .parameters = {{field.name, pointee, Location::memory(pointer, 0)}}};
  return resolve_behind(scope, pointer, value.expression, value.type);
}

Fetch fetch_of_value(const Resolving& resolving, const Site& site, const Value& value) {
  const Tracepoint& tracepoint = tracepoint_of(site);
  const Field* field = find_field(tracepoint.fields, root_of(value.expression));
  if (field == nullptr) {
    NearMatches near(root_of(value.expression));
    for (const Field& known : tracepoint.fields) near.consider(known.name);
    throw UsageError(fmt::format("the tracepoint {} has no field '{}'", tracepoint.name, value.expression),
                     near.question("a condition begins with `if`; its fields are " +
                                   join(each_of(tracepoint.fields, &Field::name), ", ")));
  }
  if (value.expression != field->name || (value.type == "path" && field->is_pointer))
    return fetch_behind(resolving, tracepoint, *field, value);
  return retyped(*field, fetch_of_field(*field, site), value, resolving.kernel.sources->architecture().word_size);
}

}  // namespace

std::vector<ProbeValue> named_fields_of(const Resolving& resolving, const Tracepoint& tracepoint) {
  const Question& question = resolving.question;
  const Probe& probe = resolving.probe;
  const HistogramSpec* histogram = question.needs().histogram;
  const std::vector<std::string> tested = fields_in(both_conditions(probe.condition, question.filter));
  const auto is_used = [&](const std::string& name) {
    return question.has_spans() || !probe.values.empty() || includes(tested, name) ||
           (histogram && histogram->uses(name));
  };
  std::vector<ProbeValue> values;
  if (may_have_named_fields(tracepoint.format) && std::ranges::any_of(tracepoint.fields, is_used, &Field::name))
    values = fields_with_names(EventFormat::parse(tracepoint.system, tracepoint.format, {}), TraceInfo());
  std::erase_if(values, [&](const ProbeValue& value) { return !is_used(value.name); });

  // A print format has often only the ends of the names, and the types have them whole. A recording has no types.
  for (const Field& field : tracepoint.fields) {
    std::string_view type = field.type;
    if (!take_prefix(type, "enum ") || field.shape != Field::Shape::integer ||
        !(is_used(field.name) || question.is_saved))
      continue;
    const Btf* btf = btf_of(resolving.kernel);
    const uint32_t id = btf != nullptr ? btf->id_of(type, Btf::Kind::enumeration) : 0;
    if (id == 0) continue;
    auto value = std::ranges::find(values, field.name, &ProbeValue::name);
    if (value == values.end()) value = values.insert(value, value_of_field(field));
    const std::vector<Enumerator> whole = Type(btf, id).enumerators();
    value->style.enumerators.insert(value->style.enumerators.begin(), whole.begin(), whole.end());
  }
  return values;
}

std::string with_enumerators_as_numbers(const Resolving& resolving, const Site& site, const std::string& condition) {
  if (condition.empty()) return {};
  Condition parsed = Condition::parse(condition);
  bool has_changed = false;
  replace_enumerators(parsed, [&](Comparison& comparison) {
    const Field* field = find_field(tracepoint_of(site).fields, comparison.field);
    if (field == nullptr || field->shape != Field::Shape::integer || comparison.op == Comparison::Op::matches ||
        includes(each_of(resolving.probe.values, &Value::name), field->name))
      return;
    std::optional<int64_t> number = fetch_of_field(*field, site).style.value_of(comparison.text);
    const Btf* btf = !number && is_identifier(comparison.text) ? btf_of(resolving.kernel) : nullptr;
    if (btf != nullptr) number = btf->find_enumerator(comparison.text);
    if (!number) return;
    comparison = {comparison.field, comparison.op, std::to_string(*number), true, static_cast<uint64_t>(*number)};
    has_changed = true;
  });
  return has_changed ? parsed.to_kernel_filter() : condition;
}

void add_tracepoint_values(const Resolving& resolving, Site& site) {
  const std::vector<Value>& values = resolving.probe.values;
  const auto add = [&](const Value& value) {
    add_fetch(site.at_entry, value.name, fetch_of_value(resolving, site, value), value.typed);
  };
  const std::vector<Field>& fields = tracepoint_of(site).fields;
  for (const Field& field : fields) {
    if (const auto listed = std::ranges::find(values, field.name, &Value::name); listed != values.end()) {
      add(*listed);
    } else if (!field.holds_user_data()) {
      add_fetch(site.at_entry, field.name, fetch_of_field(field, site), field.name);
    }
  }
  for (const Value& value : values) {
    if (find_field(fields, value.name) == nullptr) add(value);
  }
  site.is_one_hit = true;
  finish_values(resolving, site);
}

}  // namespace zond
