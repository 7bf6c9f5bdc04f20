#include <fmt/core.h>
#include <fmt/format.h>

#include "resolve/user/user.h"
#include "symbols/demangle.h"
#include "symbols/elf/function_search.h"

namespace zond {
namespace {

Operand with_variable_located(const Operand& operand, const Binary& binary, uint64_t address) {
  const std::string name = operand.base == Operand::Base::symbol ? operand.name : "";
  const bool is_malformed = operand.base == Operand::Base::other && operand.name.starts_with('@');
  if (const auto root = is_malformed ? root_of(std::string_view(operand.name).substr(1)) : ""; is_identifier(root))
    throw UsageError("bad probe: expected an offset after @" + std::string(root));
  if (name.empty()) return operand;
  const Location location = locate_symbol(binary, name, address);
  if (!location.is_known()) throw Error(fmt::format("{} has no variable '{}'", binary.name(), name));
  Operand located = operand.based_on(location.operand);
  located.loads.front() = {location.offset + operand.loads.front().offset};
  return located;
}

}  // namespace

UserCode place_in(const FoundBinary& found, uint64_t address, Findings& findings) {
  const auto offset = found.binary->elf().file_offset_of(address);
  if (!offset) throw found.binary->elf().damaged(fmt::format("the address {:#x} is in none of its segments", address));
  if (!includes(findings.binaries, found.binary)) findings.binaries.push_back(found.binary);
  findings.probed_files.insert(found.probe_path);
  const ElfSymbol* function = found.binary->function_at(address);
  return {found.probe_path, *offset, 0,
          function != nullptr ? fmt::format("{}+{:#x}", source_name(function->name), address - function->address)
                              : fmt::format("{}+{:#x}", found.binary->name(), address)};
}

std::string graph_name_of(const ProgramFunction& function) {
  const auto& [file, body] = function;
  return !body.name.empty() ? plain_name(body.name)
                            : fmt::format("{}+{:#x}", base_name(file.binary->name()), body.address);
}

GraphPart graph_part_of(const ProgramFunction& function, uint64_t address, GraphPart::Is is) {
  const auto& [file, body] = function;
  const uint64_t end =
      body.size != 0 ? body.address + body.size : file.binary->code_range_at(address).value_or(CodeRange()).end;
  return {.is = is, .code_size = static_cast<uint32_t>(end - std::min(end, address))};
}

Location locate_symbol(const Binary& binary, std::string_view name, uint64_t address) {
  const ElfSymbol* found = nullptr;
  for (const ElfSymbol& symbol : binary.symbols()) {
    if (symbol.is_function || symbol.name != name) continue;
    if (found != nullptr && found->address != symbol.address)
      return Location::unknown("several variables have its name");
    found = &symbol;
  }
  return found != nullptr ? binary.locate_static(found->address, address) : Location::unknown("it has no symbol");
}

AddOperand user_operands(const Probe& probe, const Binary& binary, uint64_t address, const Operand& result) {
  return [&probe, &binary, address, result](const Value& value, Site& site) {
    if (value.uses_return_value() && !site.is_function_start)
      throw UsageError("bad probe: $retval needs a whole function, which '" + probe.where + "' is not");
    Operand operand = with_variable_located(Operand::parse(value.expression), binary, address);
    const bool is_at_exit = value.uses_return_value() || (probe.at_return && operand.base != Operand::Base::argument);
    operand = operand.base == Operand::Base::result ? operand.based_on(result)
                                                    : with_argument_placed(operand, binary.architecture());
    const std::string type = value.type.empty() && value.expression == "$retval" ? "s32" : value.type;
    (is_at_exit ? site.at_exit : site.at_entry).push_back({value.name, operand, type, value.typed});
  };
}

}  // namespace zond
