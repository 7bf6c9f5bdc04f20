#include "plan/usdt_probes.h"

#include <fmt/core.h>

#include "base/glob.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "plan/uprobe_sites.h"
#include "symbols/code/call_sites.h"

namespace zond {
namespace {

void add_usdt_values(const Probe& probe, const Binary& binary, const UsdtSite& usdt, ProbeSite& site,
                     Selection& selection) {
  const auto add = [&](const Value& value) {
    std::string_view digits = value.expression;
    const size_t number =
        take_prefix(digits, "arg") || take_prefix(digits, "$arg") ? parse_number(digits).value_or(0) : 0;
    if (number == 0 && value.is_fetch()) return uprobe_fetch_syntax(probe, binary, usdt.address, "")(value, site);
    if (number == 0 || number > usdt.operands.size()) {
      throw Error(
          fmt::format("the USDT probe {}:{} has no value '{}'", usdt.provider, usdt.name, value.expression),
          usdt.operands.empty() ? "it has no arguments" : fmt::format("it has arg1 to arg{}", usdt.operands.size()));
    }
    const UsdtArgument argument =
        parse_usdt_operand(usdt.operands[number - 1], binary.architecture(),
                           [&](std::string_view symbol) { return locate_symbol(binary, symbol, usdt.address); });
    const Fetch fetch = fetch_as(argument.location, argument.style, value.type);
    add_fetch(site.at_entry, value.name, fetch, value.typed);
    if (!fetch.why_unknown.empty())
      selection.note(fmt::format("{} shows as ? in {}: {}", value.name, usdt.name, fetch.why_unknown));
  };

  // Listed values come in place of all the arguments, but for those that the condition needs.
  const auto is_all = [](const Value& value) { return value.expression == "$args"; };
  const bool wants_all = probe.values.empty() || std::any_of(probe.values.begin(), probe.values.end(), is_all);
  for (size_t number = 1; number <= usdt.operands.size(); ++number) {
    const std::string name = fmt::format("arg{}", number);
    const bool is_listed =
        std::any_of(probe.values.begin(), probe.values.end(), [&](const Value& value) { return value.name == name; });
    if (!is_listed && (wants_all || includes(implied_fields(probe), name))) add({name, name});
  }
  for (const Value& value : probe.values) {
    if (!is_all(value)) add(value);
  }
}

void select_usdt_site(const Request& request, const Probe& probe, const ProbeKind& kind, const FoundBinary& found,
                      const UsdtSite& usdt, Selection& selection) {
  const Binary& binary = *found.binary;
  const std::string matched =
      fmt::format("usdt:{}:{}{}", kind.owner, contains(kind.name, ":") ? usdt.provider + ":" : "", usdt.name);
  ProbeSite site{.name = matched,
                 .place = uprobe_place(found, probe_address_at(binary, usdt.address), selection),
                 .is_function_start = false,
                 .is_user = true};
  if (usdt.semaphore != 0) {
    // The kernel raises it in every process that maps the file, now or later, for as long as the probe is on.
    const auto semaphore = binary.elf().file_offset_of(usdt.semaphore);
    if (!semaphore)
      throw Error(fmt::format("the semaphore of {} is not stored in {}, so the kernel cannot raise it", matched,
                              binary.name()));
    site.place += fmt::format("({:#x})", *semaphore);
  }
  add_usdt_values(probe, binary, usdt, site, selection);
  add_site(request, probe, site, selection);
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
  const std::string question = near.question();
  throw Error(fmt::format("no USDT probe in {} matches '{}'", binary.name(), pattern),
              fmt::format("{}{}`zond list {}` shows them all", question, question.empty() ? "" : "  ",
                          shell_quote("usdt:" + binary.name())));
}

void select_usdt(const Request& request, const Kernel& kernel, const Probe& probe, const ProbeKind& kind,
                 Selection& selection) {
  if (kind.name.empty() || probe.at_return || probe.offset) {
    throw UsageError("bad probe: '" + probe.typed + "' is not usdt:BINARY:NAME or usdt:BINARY:PROVIDER:NAME",
                     "a USDT probe is one place, with no return and no offset; `zond list usdt:BINARY` shows them");
  }
  require_uprobes(kernel, probe);
  const size_t first = selection.dynamic_probes.size();
  for (const FoundBinary& found : kernel.sources->binaries().require(kind.owner)) {
    const std::vector<UsdtSite> sites = find_usdt_sites(*found.binary, kind.name);
    const size_t first_in_file = selection.dynamic_probes.size();
    select_each(probe, sites.size(), "site", selection,
                [&](size_t index) { select_usdt_site(request, probe, kind, found, sites[index], selection); });
    anchor_variables(found, selection, first_in_file);
  }
  merge_like_probes(selection, first);
}

}  // namespace zond
