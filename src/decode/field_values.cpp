#include "decode/field_values.h"

#include "base/strings.h"
#include "decode/print/print_format.h"

namespace zond {

ProbeValue value_of_field(const Field& field) {
  ProbeValue value{.name = field.name, .field = field.name};
  if (field.shape != Field::Shape::integer) return value;
  value.style = {.kind = field.is_pointer ? ValueStyle::Kind::pointer : ValueStyle::Kind::integer,
                 .bits = 8 * field.size,
                 .is_signed = field.is_signed};
  return value;
}

std::vector<ProbeValue> all_values_of(const ProbeEvent& probe, const EventFormat& format) {
  if (probe.display != ProbeEvent::Display::by_format) return probe.values;
  std::vector<ProbeValue> values;
  for (const Field& field : format.fields) {
    if (field.name.starts_with("__probe_") || field.name.starts_with("zond_")) continue;
    const auto named = std::ranges::find(probe.values, field.name, &ProbeValue::name);
    values.push_back(named != probe.values.end() ? *named : ProbeValue{.name = field.name, .field = field.name});
  }
  return values;
}

bool may_have_named_fields(std::string_view print_format) {
  return contains(print_format, "__print_symbolic") || contains(print_format, "%pI") || contains(print_format, "%pM");
}

std::vector<ProbeValue> fields_with_names(const EventFormat& format, const TraceInfo& info) {
  std::vector<ProbeValue> values;
  if (!may_have_named_fields(format.print_format)) return values;
  const PrintFormat compiled(format, info);
  for (const PrintExpression& node : compiled.expressions()) {
    if (node.op != PrintExpression::Op::symbolic) continue;
    const PrintExpression* number = node.a;
    while (number->op == PrintExpression::Op::cast) number = number->a;
    if (number->op != PrintExpression::Op::field || includes(each_of(values, &ProbeValue::name), number->field->name))
      continue;
    values.push_back(value_of_field(*number->field));
    for (const auto& [value, name] : node.names)
      values.back().style.enumerators.push_back({name, static_cast<int64_t>(value)});
  }
  for (const Field& field : format.fields) {
    const std::string_view extension = field.shape == Field::Shape::array ? compiled.extension_for(field) : "";
    const char* form = extension == "I4"             ? "ip4"
                       : extension.starts_with("I6") ? "ip6"
                       : extension.starts_with("IS") ? "sockaddr"
                       : extension == "M"            ? "mac"
                                                     : "";
    if (*form != '\0')
      values.push_back({.name = field.name, .style = {ValueStyle::Kind::text}, .field = field.name, .form = {form}});
  }
  return values;
}

}  // namespace zond
