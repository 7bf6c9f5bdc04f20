// Turns a BoundCondition into jumps. The two must agree on every record.
#include "engine/bpf/code/values.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

using Node = BoundCondition::Node;
using Op = Comparison::Op;
using Source = BoundCondition::Source;

// r0 against the number.
void require_relation(Program& program, Op op, uint64_t number, bool is_signed, Label otherwise) {
  const auto fail_if = [&](Is relation) { program.jump_if(r0, relation, number, otherwise); };
  switch (op) {
    case Op::equal: return fail_if(Is::unequal);
    case Op::unequal: return fail_if(Is::equal);
    case Op::less: return fail_if(is_signed ? Is::not_less : Is::not_below);
    case Op::less_or_equal: return fail_if(is_signed ? Is::greater : Is::above);
    case Op::greater: return fail_if(is_signed ? Is::not_greater : Is::not_above);
    case Op::greater_or_equal: return fail_if(is_signed ? Is::less : Is::below);
    case Op::shares_bits: return program.unless(r0, Is::sharing_bits, number, [&] { program.jump(otherwise); });
    case Op::matches: return program.jump(otherwise);
  }
}

void require_not(Program& program, const std::function<void(Label)>& require, Label otherwise) {
  const Label passed = program.label();
  require(passed);
  program.jump(otherwise);
  program.place(passed);
}

void require_of_text(Program& program, const Node& node, const Text& text, Label otherwise) {
  const auto require = [&](Label failed) {
    node.glob ? require_match(program, text, node.glob->pattern(), failed)
              : require_text(program, text, node.text, failed);
  };
  const bool is_negated = node.glob ? node.text.starts_with('!') : node.op == Op::unequal;
  is_negated ? require_not(program, require, otherwise) : require(otherwise);
}

void require_of_typed(Program& program, const Node& node, const StoredValue& value, Label otherwise) {
  const ValueStyle& style = value.style();
  const bool is_address = style.kind == ValueStyle::Kind::text;
  if (is_address) {
    value.load_address(otherwise);
  } else {
    value.require_known(otherwise);
    value.load_number();
  }
  if (BoundCondition::is_about_errors(node)) {
    program.extend(r0, style.bits, true);
    program.move(r1, r0);
    program.add(r1, 4095);
    program.unless(r1, Is::not_above, 4095, [&] { program.move(r0, INT64_MAX); });
    return require_relation(program, node.op, node.number, true, otherwise);
  }
  const ValueStyle width{.bits = is_address ? 64 : style.bits, .is_signed = !is_address && style.is_signed};
  require_relation(program, node.op, width.number(node.number), width.is_signed, otherwise);
}

void require_comparison(Program& program, const ProbedSite& site, const Node& node, Label otherwise) {
  if (node.source == Source::task_name)
    return require_of_text(program, node, {kBeginning + offsetof(Beginning, name), kTaskNameSize}, otherwise);
  if (node.source == Source::duration || node.source == Source::cpu) {
    node.source == Source::cpu ? program.load(r0, kBeginning + offsetof(Beginning, cpu), 4) : program.load(r0, kValue);
    return require_relation(program, node.op, node.number, true, otherwise);
  }
  if (!node.typed && node.field->name.starts_with("common_")) {
    if (node.field->name != "common_pid") throw EngineCannot("only tracefs has " + node.field->name);
    program.load(r0, kBeginning + offsetof(Beginning, tid), 4);
    return require_relation(program, node.op, node.number, true, otherwise);
  }

  const bool is_of_exit = site.exit && node.source == Source::event;
  const StoredValue value(program, is_of_exit ? *site.exit : site.first,
                          is_of_exit ? kMessage + site.exit_offset() : kFirstRecord,
                          node.typed ? node.typed->value() : ProbeValue{.field = node.field->name});
  if (node.is_text) {
    if (value.field() == nullptr) return program.jump(otherwise);
    if (node.typed) value.require_readable_text(otherwise);
    return require_of_text(program, node, value.text(), otherwise);
  }
  if (value.style().kind != ValueStyle::Kind::as_fetched) return require_of_typed(program, node, value, otherwise);
  value.require_known(otherwise);
  value.load_fetched();
  require_relation(program, node.op, node.number, value.is_signed(), otherwise);
}

void require_node(Program& program, const ProbedSite& site, const Node& node, Label otherwise) {
  const auto require_none = [&](Label failed) {
    for (const Node& operand : node.operands)
      require_not(
          program, [&](Label passed) { require_node(program, site, operand, passed); }, failed);
  };
  switch (node.kind) {
    case Condition::Kind::comparison: return require_comparison(program, site, node, otherwise);
    case Condition::Kind::negation: return require_none(otherwise);
    case Condition::Kind::any_of: return require_not(program, require_none, otherwise);
    case Condition::Kind::all_of: break;
  }
  for (const Node& operand : node.operands) require_node(program, site, operand, otherwise);
}

}  // namespace

void require_condition(Program& program, const ProbedSite& site, Label otherwise) {
  if (site.condition) require_node(program, site, site.condition->root(), otherwise);
}

}  // namespace zond::bpf
