#include "symbols/dwarf/dwarf_scope.h"

#include <algorithm>

#include "symbols/dwarf/dwarf_entries.h"

namespace zond {
namespace {

using Expression = std::span<const Dwarf_Op>;

constexpr const char* kTooInvolved = "the compiler computes it in a way that a probe cannot follow";

bool is_location_list(Dwarf_Attribute* attribute) {
  Dwarf_Block block;
  return dwarf_formblock(attribute, &block) != 0;
}

// Where an inlined copy starts, the range of a parameter is often empty: it holds between two views of one address.
Expression expression_at(Dwarf_Attribute* attribute, uint64_t address) {
  Expression of_empty_range;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  for (ptrdiff_t at = 0; (at = dwarf_getlocations(attribute, at, &base, &start, &end, &operations, &count)) > 0;) {
    if (address >= start && address < end) return {operations, count};
    if (address == start && address == end) of_empty_range = {operations, count};
  }
  return of_empty_range;
}

class LocationReader {
 public:
  LocationReader(const PlaceContext& context, Dwarf_Die function, uint64_t address)
      : context_(context), address_(address) {
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(&function, DW_AT_frame_base, &attribute) == nullptr) return;
    frame_base_ = read_piece(expression_at(&attribute, address), &attribute);
    if (frame_base_.kind == Location::Kind::memory) frame_base_.kind = Location::Kind::computed;
  }

  Location locate(Dwarf_Die variable) const {
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(&variable, DW_AT_location, &attribute) == nullptr) {
      const auto value = number_attribute(variable, DW_AT_const_value);
      return value ? Location::constant(static_cast<int64_t>(*value)) : Location();
    }
    const Location location = read(expression_at(&attribute, address_), &attribute);
    // A single location stands for the whole function, and yet holds only after the prologue.
    const bool is_early = context_.is_function_entry && location.kind == Location::Kind::memory &&
                          !is_location_list(&attribute) && !is_in_callers_frame(location);
    return is_early ? Location::unknown(kNoFrameYet) : location;
  }

 private:
  // Where the caller has put what it passes on the stack.
  bool is_in_callers_frame(const Location& location) const {
    const Location& frame = context_.frame_address;
    return frame.is_known() && location.operand == frame.operand && location.offset >= frame.offset;
  }

  Location read(Expression expression, Dwarf_Attribute* attribute) const {
    Location whole{.kind = Location::Kind::pieces};
    size_t start = 0;
    for (size_t i = 0; i < expression.size(); ++i) {
      if (expression[i].atom != DW_OP_piece) continue;
      whole.pieces.push_back({expression[i].number, read_piece(expression.subspan(start, i - start), attribute)});
      start = i + 1;
    }
    return whole.pieces.empty() ? read_piece(expression, attribute) : whole;
  }

  Location in_register(uint64_t number, int64_t plus = 0) const {
    const Operand operand = context_.architecture->fetch_register(number);
    if (!operand.empty()) return Location::computed(operand, plus);
    return Location::unknown("it is in a floating-point register, which a probe cannot read");
  }

  // Follows an expression for as long as its stack is one register or word of memory, plus a constant.
  Location read_piece(Expression expression, Dwarf_Attribute* attribute) const {
    if (expression.empty()) return {};
    const Dwarf_Op& first = expression[0];
    if (first.atom >= DW_OP_reg0 && first.atom <= DW_OP_reg31) return in_register(first.atom - DW_OP_reg0);
    if (first.atom == DW_OP_regx) return in_register(first.number);
    if (const auto address = static_address(first, attribute))
      return expression.size() == 1 ? context_.locate_static(*address) : Location::unknown(kTooInvolved);

    Location value = first_value(first, attribute);
    for (const Dwarf_Op& operation : expression.subspan(1)) {
      if (!value.is_known() || operation.atom == DW_OP_stack_value)
        return !value.is_known() || &operation == &expression.back() ? value : Location::unknown(kTooInvolved);
      if (operation.atom == DW_OP_plus_uconst) {
        value.offset += static_cast<int64_t>(operation.number);
      } else if (operation.atom == DW_OP_deref && value.kind == Location::Kind::computed) {
        value = Location::computed(value.pointee().fetch());
      } else {
        return Location::unknown(kTooInvolved);
      }
    }
    return value.pointee();
  }

  static std::optional<uint64_t> static_address(const Dwarf_Op& operation, Dwarf_Attribute* attribute) {
    if (operation.atom == DW_OP_addr) return operation.number;
    Dwarf_Attribute indexed;
    Dwarf_Addr address = 0;
    if (operation.atom != DW_OP_addrx || dwarf_getlocation_attr(attribute, &operation, &indexed) != 0 ||
        dwarf_formaddr(&indexed, &address) != 0) {
      return std::nullopt;
    }
    return address;
  }

  Location first_value(const Dwarf_Op& operation, Dwarf_Attribute* attribute) const {
    const uint8_t atom = operation.atom;
    const auto number = static_cast<int64_t>(operation.number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) return in_register(atom - DW_OP_breg0, number);
    if (atom == DW_OP_bregx) return in_register(operation.number, static_cast<int64_t>(operation.number2));
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return Location::constant(atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return Location::constant(number);
    if (atom == DW_OP_call_frame_cfa) return context_.frame_address;
    if (atom == DW_OP_fbreg) {
      Location address = frame_base_;
      address.offset += number;
      return address;
    }
    if (atom != DW_OP_entry_value && atom != DW_OP_GNU_entry_value) return Location::unknown(kTooInvolved);
    Dwarf_Attribute inner;
    if (!context_.is_function_entry || dwarf_getlocation_attr(attribute, &operation, &inner) != 0) return {};
    return read_piece(expression_at(&inner, address_), &inner);
  }

  const PlaceContext& context_;
  uint64_t address_;
  Location frame_base_;
};

class ScopeReader {
 public:
  ScopeReader(const DebugInfo& debug, const CodePlace& place, const PlaceContext& context)
      : debug_(debug),
        address_(place.address),
        locations_(context, entry_at(debug.handle(), place.function).value(), place.address) {}

  std::vector<Variable> variables_of(Dwarf_Die parent, int wanted_tag) const {
    std::vector<Variable> variables;
    for_each_child(parent, [&](Dwarf_Die child) {
      if (dwarf_tag(&child) != wanted_tag || dwarf_hasattr(&child, DW_AT_declaration) != 0) return;
      variables.push_back({std::string(text_attribute(child, DW_AT_name)), debug_.types().type_of(child.addr),
                           locations_.locate(child)});
    });
    return variables;
  }

  void add_locals(Dwarf_Die block, std::vector<Variable>& locals, int depth) const {
    for_each_child(block, [&](Dwarf_Die child) {
      if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < kDeepestEntry && dwarf_haspc(&child, address_) > 0)
        add_locals(child, locals, depth + 1);
    });
    for (Variable& variable : variables_of(block, DW_TAG_variable)) locals.push_back(std::move(variable));
  }

 private:
  const DebugInfo& debug_;
  uint64_t address_;
  LocationReader locations_;
};

}  // namespace

SourceScope dwarf_scope(const DebugInfo& debug, const CodePlace& place, const PlaceContext& context) {
  SourceScope scope{.function = debug.name_of(place), .architecture = context.architecture};
  const ScopeReader reader(debug, place, context);
  Dwarf_Die instance = entry_at(debug.handle(), place.instance).value();

  // A copy may list its parameters in another order than the source, and leave some out.
  const std::vector<Variable> present = reader.variables_of(instance, DW_TAG_formal_parameter);
  for (const Member& parameter : debug.prototype_of(place).parameters) {
    const auto found =
        std::ranges::find_if(present, [&](const Variable& variable) { return variable.name == parameter.name; });
    const bool is_present = found != present.end() && !parameter.name.empty();
    scope.parameters.push_back(is_present ? *found : Variable{std::string(parameter.name), parameter.type});
  }
  reader.add_locals(instance, scope.locals, 0);

  Dwarf_Die unit;
  if (dwarf_diecu(&instance, &unit, nullptr, nullptr) != nullptr)
    scope.globals = reader.variables_of(unit, DW_TAG_variable);
  return scope;
}

bool keeps_parameters_in_frame(const DebugInfo& debug, const CodePlace& place) {
  bool all_in_frame = true;
  for_each_child(entry_at(debug.handle(), place.instance).value(), [&](Dwarf_Die child) {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter) return;
    Dwarf_Attribute attribute;
    const bool is_single = dwarf_attr(&child, DW_AT_location, &attribute) != nullptr && !is_location_list(&attribute);
    const Expression expression = is_single ? expression_at(&attribute, place.address) : Expression();
    const uint8_t atom = expression.empty() ? 0 : expression[0].atom;
    all_in_frame = all_in_frame && (atom == DW_OP_fbreg || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31));
  });
  return all_in_frame;
}

}  // namespace zond
