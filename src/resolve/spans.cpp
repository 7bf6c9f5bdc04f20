#include "resolve/spans.h"

#include "base/error.h"
#include "base/strings.h"
#include "probe/span_keys.h"
#include "resolve/kernel/kernel.h"
#include "resolve/site_values.h"

namespace zond {
namespace {

constexpr size_t kMostPairsOfSites = 4096;

// A key is fetched even if the side does not list it, as the fields of a condition are.
Probe with_keys(Probe side, const std::vector<std::string>& keys, const Kernel& kernel) {
  side.until.reset();
  const bool has_all_arguments = (side.where.starts_with("syscall:") || side.where.starts_with("usdt:")) &&
                                 std::ranges::all_of(side.values, &Value::uses_return_value);
  if (side.raw || has_all_arguments || !find_tracepoints(kernel, side.where).empty()) return side;
  for (const std::string& key : keys) {
    const std::string expression = key == "ret" ? "$retval" : key;
    if (!is_key_of_task(key) && !includes(each_of(side.values, &Value::name), key))
      side.values.push_back({key, expression, "", expression});
  }
  return side;
}

std::vector<std::string> fields_of_site(const Site& site) {
  std::vector<std::string> fields = names_of(site.at_entry);
  for (const std::string& name : names_of(site.at_exit)) fields.push_back(name);
  std::erase(fields, kCallerField);
  return fields;
}

// Whatever the verb, a side is a hit with its values.
ResolvedProbe resolve_side(Question question, const Kernel& kernel, const Probe& side,
                           const std::vector<std::string>& keys, Findings& findings) {
  question.verb = TraceQuestion();
  question.filter.clear();
  ResolvedProbe resolved{with_keys(side, keys, kernel)};
  const Resolving resolving{question, kernel, resolved.probe, findings, resolved};
  resolve_by_kind(resolving);
  resolved.sites = sites_of(resolved, question, kernel, findings);
  resolved.functions.reset();
  for (Site& site : resolved.sites) {
    if (resolved.kind == ProbeKind::Is::tracepoint && site.at_entry.empty()) add_tracepoint_values(resolving, site);
    require_keys(keys, site.name, fields_of_site(site));
  }
  return resolved;
}

}  // namespace

void resolve_span(const Question& question, const Kernel& kernel, const Probe& probe, Findings& findings,
                  std::vector<ResolvedProbe>& all) {
  using Is = ProbeKind::Is;
  const SpanEnd& until = *probe.until;
  if (std::ranges::any_of(all, [&](const ResolvedProbe& earlier) { return earlier.probe.typed == probe.typed; }))
    return;
  ResolvedProbe start = resolve_side(question, kernel, probe, until.keys, findings);
  ResolvedProbe end = resolve_side(question, kernel, until.probe, until.keys, findings);
  if (start.sites.size() * end.sites.size() > kMostPairsOfSites) {
    throw Error("'" + probe.typed + "' has more than " + count_of(kMostPairsOfSites, "pair") + " of a start and an end",
                "narrow the patterns");
  }

  SpanSide side{.span = static_cast<uint32_t>(all.size() + 1), .keys = until.keys};
  const Probe whole{.typed = probe.typed, .condition = until.condition};
  std::set<std::string> conditions;
  for (const Site& first : start.sites) {
    for (const Site& last : end.sites) {
      conditions.insert(condition_for({question, kernel, whole, findings, start},
                                      fields_of_span(fields_of_site(first), fields_of_site(last), until.keys)));
    }
  }
  side.condition = conditions.size() == 1 ? *conditions.begin() : until.condition;
  const bool is_in_program =
      std::ranges::any_of(start.sites, &Site::is_user) || std::ranges::any_of(end.sites, &Site::is_user);
  const auto [starts_in_call, ends_in_call] = std::pair(start.kind == Is::syscall, end.kind == Is::syscall);
  // Where one event is both, it ends a span before it starts the next.
  for (ResolvedProbe* resolved : {&end, &start}) {
    side.is_end = resolved == &end;
    side.settle_reach(is_in_program, starts_in_call, ends_in_call);
    for (Site& site : resolved->sites) site.span = side;
    all.push_back(std::move(*resolved));
  }
}

}  // namespace zond
