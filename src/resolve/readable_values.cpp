#include "resolve/readable_values.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/strings.h"
#include "resolve/site_values.h"
#include "symbols/architecture.h"
#include "target/sources.h"

namespace zond {
namespace {

using Arguments = std::vector<FetchArgument>;

// As with the kernel's `string`, `+8(%si):ip6` is what lies at that place. A register has to be a pointer to it.
Fetch fetch_of_operand(const FetchArgument& argument, const ValueType& type, const Site& site, uint32_t word_size) {
  Operand address = argument.operand;
  if (!address.loads.empty() && type.takes != ValueType::Takes::path) {
    const int64_t offset = address.loads.back().offset;
    address.loads.pop_back();
    return fetch_object(Location::memory(address, offset), type, word_size);
  }
  const ValueStyle style{.kind = site.is_user() ? ValueStyle::Kind::integer : ValueStyle::Kind::pointer,
                         .bits = type.form == "errno" ? 32 : 8 * word_size};
  return fetch_as(Location::computed(address), style, argument.type, word_size);
}

// The kernel takes a string only from memory, and `$retval:string` can mean nothing else.
bool is_pointer_to_text(const FetchArgument& argument) {
  using Base = Operand::Base;
  return !argument.value && (argument.type == "string" || argument.type == "ustring") &&
         argument.operand.loads.empty() &&
         includes(std::array{Base::in_register, Base::argument, Base::result}, argument.operand.base);
}

void type_operands(const Resolving& resolving, const Site& site, Arguments& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const FetchArgument plain = arguments[i];
    if (plain.operand.empty()) continue;  // The engine provides it.
    const auto type = plain.value || plain.is_helper() ? std::nullopt : ValueType::of(plain.type);
    if (!resolving.probe.raw && is_pointer_to_text(plain)) arguments[i].operand = plain.operand.load(0);
    if (!type || (resolving.probe.raw && plain.type == "symbol")) continue;
    const uint32_t word_size = resolving.kernel.sources->architecture().word_size;
    add_fetch(arguments, plain.name, fetch_of_operand(plain, *type, site, word_size), plain.typed);
    arguments[i] = arguments.back();
    arguments.pop_back();
  }
}

void add_decodings(Arguments& arguments) {
  for (const FetchArgument& argument : Arguments(arguments)) {
    if (argument.decoded) add_decoding(arguments, argument.shown_name(), *argument.decoded);
  }
}

const FetchArgument* length_for(const FetchArgument& counted, const Arguments& arguments) {
  const auto found = std::ranges::find(arguments, counted.length_name, &FetchArgument::shown_name);
  if (found == arguments.end()) return nullptr;
  const bool is_number = !contains(found->type, "[") && !contains(found->type, "string") && !is_path_type(found->type);
  if (is_number && !found->operand.empty()) return &*found;
  throw UsageError(fmt::format("'{}' cannot be the length in '{}': it is no number that a probe can fetch",
                               counted.length_name, counted.typed));
}

// The call fills in what the argument points to, so the entry fetches the pointer and the exit the bytes.
void move_to_exit(FetchArgument argument, Site& site) {
  const auto from_entry = [](std::string field) { return Operand{Operand::Base::entry_field, std::move(field)}; };
  for (std::string& guard : argument.value->guards) guard = helper_field(site.at_exit, from_entry(guard));
  Operand pointer = argument.operand;
  const Operand::Load load = pointer.loads.back();
  pointer.loads.pop_back();
  const bool is_variable = pointer.loads.empty() && pointer.text().starts_with('@');
  if (!is_variable) argument.operand = from_entry(helper_field(site.at_entry, pointer)).load(load.offset);
  site.at_exit.insert(site.at_exit.begin(), std::move(argument));
}

void bind_lengths(Site& site) {
  for (size_t i = site.at_entry.size(); i-- > 0;) {
    const FetchArgument argument = site.at_entry[i];
    if (argument.length_name.empty() || length_for(argument, site.at_exit) == nullptr) continue;
    site.at_entry.erase(site.at_entry.begin() + static_cast<ptrdiff_t>(i));
    move_to_exit(argument, site);
  }
  for (Arguments* arguments : {&site.at_entry, &site.at_exit}) {
    for (FetchArgument& argument : *arguments) {
      if (argument.length_name.empty()) continue;
      const FetchArgument* length = length_for(argument, *arguments);
      if (length == nullptr) {
        throw UsageError(
            fmt::format("'{}' is not known at the moment when '{}' is read", argument.length_name, argument.typed),
            "give the length as a number");
      }
      argument.value->length_field = length->name;
    }
  }
}

}  // namespace

void finish_values(const Resolving& resolving, Site& site) {
  for (Arguments* arguments : {&site.at_entry, &site.at_exit}) {
    type_operands(resolving, site, *arguments);
    if (resolving.question.decodes) add_decodings(*arguments);
  }
  bind_lengths(site);
}

}  // namespace zond
