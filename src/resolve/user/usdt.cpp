#include <fmt/core.h>
#include <fmt/format.h>

#include "base/glob.h"
#include "base/near_matches.h"
#include "resolve/user/user.h"
#include "symbols/code/call_sites.h"

namespace zond {
namespace {

void add_usdt_values(const Probe& probe, const Binary& binary, const UsdtSite& usdt, Site& site, Findings& findings) {
  const auto add = [&](const Value& value) {
    std::string_view digits = value.expression;
    const size_t number =
        take_prefix(digits, "arg") || take_prefix(digits, "$arg") ? parse_number(digits).value_or(0) : 0;
    if (number == 0 && value.is_fetch()) return user_operands(probe, binary, usdt.address, {})(value, site);
    if (number == 0 || number > usdt.operands.size()) {
      throw Error(
          fmt::format("the USDT probe {}:{} has no value '{}'", usdt.provider, usdt.name, value.expression),
          usdt.operands.empty() ? "it has no arguments" : fmt::format("it has arg1 to arg{}", usdt.operands.size()));
    }
    const UsdtArgument argument =
        parse_usdt_operand(usdt.operands[number - 1], binary.architecture(),
                           [&](std::string_view symbol) { return locate_symbol(binary, symbol, usdt.address); });
    const Fetch fetch = fetch_as(argument.location, argument.style, value.type, binary.architecture().word_size);
    add_fetch(site.at_entry, value.name, fetch, value.typed);
    if (!fetch.why_unknown.empty())
      findings.note(fmt::format("{} shows as ? in {}: {}", value.name, usdt.name, fetch.why_unknown));
  };

  // Listed values come in place of all the arguments, but for those that the condition needs.
  const auto is_all = [](const Value& value) { return value.expression == "$args"; };
  const bool wants_all = probe.values.empty() || std::ranges::any_of(probe.values, is_all);
  for (size_t number = 1; number <= usdt.operands.size(); ++number) {
    const std::string name = fmt::format("arg{}", number);
    const bool is_listed = std::ranges::any_of(probe.values, [&](const Value& value) { return value.name == name; });
    if (!is_listed && (wants_all || includes(implied_fields(probe), name))) add({name, name});
  }
  for (const Value& value : probe.values) {
    if (!is_all(value)) add(value);
  }
}

void resolve_usdt_site(const Resolving& resolving, const ProbeKind& kind, const FoundBinary& found,
                       const UsdtSite& usdt) {
  const Binary& binary = *found.binary;
  const std::string matched =
      fmt::format("usdt:{}:{}{}", kind.owner, contains(kind.name, ":") ? usdt.provider + ":" : "", usdt.name);
  UserCode place = place_in(found, probe_address_at(binary, usdt.address), resolving.findings);
  if (usdt.semaphore != 0) {
    // The kernel raises it in every process that maps the file, now or later, for as long as the probe is on.
    const auto semaphore = binary.elf().file_offset_of(usdt.semaphore);
    if (!semaphore)
      throw Error(fmt::format("the semaphore of {} is not stored in {}, so the kernel cannot raise it", matched,
                              binary.name()));
    place.semaphore = *semaphore;
  }
  Site site{.name = matched, .place = place, .is_function_start = false};
  add_usdt_values(resolving.probe, binary, usdt, site, resolving.findings);
  add_site(resolving, site);
}

}  // namespace

std::vector<UsdtSite> find_usdt_sites(const Binary& binary, const std::string& pattern) {
  std::vector<UsdtSite> sites = usdt_sites(binary.elf());
  if (sites.empty())
    throw Error(binary.name() + " has no USDT probes",
                "they may be in one of its libraries, or left out of this build");
  const Glob glob(pattern.empty() ? "*" : pattern);
  NearMatches near(pattern);
  std::erase_if(sites, [&](const UsdtSite& site) {
    const std::string name = contains(pattern, ":") ? site.provider + ":" + site.name : site.name;
    near.consider(name);
    return !glob.matches(name);
  });
  if (!sites.empty()) return sites;
  throw Error(fmt::format("no USDT probe in {} matches '{}'", binary.name(), pattern),
              near.question("`zond list " + shell_quote("usdt:" + binary.name()) + "` shows them all"));
}

void resolve_usdt(const Resolving& resolving, const ProbeKind& kind) {
  const Probe& probe = resolving.probe;
  if (kind.name.empty() || probe.at_return || probe.offset) {
    throw UsageError("bad probe: '" + probe.typed + "' is not usdt:BINARY:NAME or usdt:BINARY:PROVIDER:NAME",
                     "a USDT probe is one place, with no return and no offset; `zond list usdt:BINARY` shows them");
  }
  for (const FoundBinary& found : resolving.kernel.sources->binaries().require(kind.owner)) {
    const std::vector<UsdtSite> sites = find_usdt_sites(*found.binary, kind.name);
    for_each_match(probe, sites.size(), "site", resolving.findings,
                   [&](size_t index) { resolve_usdt_site(resolving, kind, found, sites[index]); });
  }
}

}  // namespace zond
