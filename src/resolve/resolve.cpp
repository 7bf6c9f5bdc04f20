#include "resolve/resolve.h"

#include <exception>

#include "base/glob.h"
#include "base/near_matches.h"
#include "probe/condition.h"
#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"
#include "resolve/readable_values.h"
#include "resolve/site_values.h"
#include "resolve/spans.h"
#include "resolve/user/user.h"

namespace zond {
namespace {

using Is = ProbeKind::Is;

std::string first_missing_field(const std::string& condition, const std::vector<std::string>& fields) {
  for (const std::string& field : fields_in(condition)) {
    if (!includes(fields, field) && !is_universal_field(field)) return field;
  }
  return {};
}

void check_cpus(const Scope& scope, const Kernel& kernel) {
  for (const uint32_t cpu : scope.cpus) {
    if (includes(kernel.online_cpus, cpu)) continue;
    throw Error("CPU " + std::to_string(cpu) + " is not online",
                "those that are: " + std::string(kernel.files.text(kOnlineCpusPath)));
  }
}

std::vector<std::string> names_wanted_of(const Probe& probe, const HistogramSpec* histogram) {
  std::vector<std::string> names = histogram != nullptr && !probe.raw ? histogram->names() : std::vector<std::string>();
  std::erase_if(names, [&](const std::string& name) {
    return source_of_key(name) != KeySource::field || name == "ret" ||
           includes(each_of(probe.values, &Value::name), name);
  });
  return names;
}

// A function's arguments are fetched only if they are named, which --filter does as the probe's own `if` would.
void try_filter_on_arguments(const Question& question, const Kernel& kernel, Findings& findings,
                             ResolvedProbe& resolved) {
  ResolvedProbe tested{resolved.probe};
  Probe& probe = tested.probe;
  const bool has_variables =
      resolved.kind == Is::kernel_function || resolved.kind == Is::kernel_line || resolved.kind == Is::user;
  // A glob would lose the functions that lack them, and these are to stay if the filter may be meant for another probe.
  if (!has_variables || probe.raw || (is_glob(probe.where) && question.probes.size() > 1)) return;
  probe.condition = both_conditions(probe.condition, question.filter);
  Question unfiltered = question;
  unfiltered.filter.clear();
  Findings found = findings;
  try {
    resolve_by_kind({unfiltered, kernel, probe, found, tested});
  } catch (const Error&) {
    return;
  }
  resolved = std::move(tested);
  findings = std::move(found);
  findings.filter_applies = true;
}

std::vector<ResolvedProbe> resolve_probes(const Question& question, const Kernel& kernel, Findings& findings) {
  if (question.has_spans() && question.needs().callees())
    throw UsageError("a span is no call, and has no callees",
                     "`zond trace`, `count`, `hist`, `profile` and `slow` take spans");
  if (question.as<WhyQuestion>()) return resolve_failing_calls(question, kernel, findings);
  std::vector<ResolvedProbe> all;
  for (Probe probe : question.probes) {
    if (!question.has_only_named_values) probe.wanted = names_wanted_of(probe, question.needs().histogram);
    if (probe.until) {
      resolve_span(question, kernel, probe, findings, all);
      continue;
    }
    ResolvedProbe& resolved = all.emplace_back(ResolvedProbe{probe});
    const bool applied_before = std::exchange(findings.filter_applies, false);
    resolve_by_kind({question, kernel, probe, findings, resolved});
    if (!question.filter.empty() && !findings.filter_applies && !question.has_only_named_values)
      try_filter_on_arguments(question, kernel, findings, resolved);
    findings.filter_applies |= applied_before;
  }
  return all;
}

// The same probe, at the return alone where that can answer: a pair would fill the ring with every call.
Probe as_trigger(Probe probe) {
  const std::vector<std::string> fields = fields_in(probe.condition);
  const auto is_known_at_exit = [&](const std::string& field) {
    return field == "ret" || is_universal_field(field) ||
           std::ranges::any_of(probe.values, [&](const Value& value) { return value.name == field; });
  };
  const bool wants_result = !probe.values.empty() || includes(fields, "ret");
  probe.at_return |= wants_result && !probe.raw && !probe.offset && !contains(probe.where, ":") &&
                     std::ranges::all_of(probe.values, &Value::uses_return_value) &&
                     std::ranges::all_of(fields, is_known_at_exit);
  return probe;
}

}  // namespace

void Findings::note(const std::string& text) {
  constexpr size_t kMostNotes = 10;
  if (notes.size() > kMostNotes || includes(notes, text)) return;
  notes.push_back(notes.size() < kMostNotes ? text : "there are more such notes; narrower probes show them");
}

void resolve_by_kind(const Resolving& resolving) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  refuse_per_cpu_values(kernel, probe);
  if (const auto watch = Watchpoint::of(probe)) {
    resolved.kind = Is::watchpoint;
    return resolve_watchpoint(resolving, *watch);
  }
  const ProbeKind kind = ProbeKind::of(probe, kernel.sources.get());
  resolved.kind = Is::tracepoint;
  if (resolve_tracepoints(resolving)) return;
  resolved.kind = kind.is == Is::tracepoint ? Is::kernel_function : kind.is;
  if (resolved.kind == Is::kernel_function) {
    fail_if_meant_as_tracepoint(kernel, probe.where);
    return resolve_kernel_functions(resolving);
  }
  if (question.needs().callees() && kind.is != Is::user) {
    throw UsageError("graph takes functions, and '" + probe.typed + "' is not one",
                     "`zond trace` and `zond count` take any probe");
  }
  if (kernel.sources == nullptr) throw Error("'" + probe.typed + "' needs the target's files");
  if (kind.is == Is::kernel_line) resolve_kernel_line(resolving, kind);
  if (kind.is == Is::syscall) resolve_syscalls(resolving, kind.name);
  if (kind.is == Is::usdt) resolve_usdt(resolving, kind);
  if (kind.is == Is::user) resolve_user_code(resolving, kind);
}

Sites resolve(const Question& question, const Kernel& kernel) {
  check_cpus(question.scope, kernel);
  Sites sites{.awaited_modules = awaited_modules(question, kernel)};
  about(kProbeSubject, [&] { sites.probes = resolve_probes(question, kernel, sites.findings); });
  if (question.needs().reach != nullptr) resolve_callees(question, kernel, sites);
  if (!question.filter.empty() && !sites.findings.filter_applies) {
    throw UsageError("no probe has the fields that --filter names: " + join(fields_in(question.filter), ", "),
                     "give a probe a value by that name, as in 'vfs_read count=$arg3 $retval'", "--filter");
  }
  if (const Ring* ring = question.needs().ring) {
    Question until{.scope = question.scope, .command = question.command, .modules = question.modules};
    for (const Probe& probe : ring->until) until.probes.push_back(as_trigger(probe));
    if (until.has_spans()) throw UsageError("a span cannot stop a ring: the kernel does not know of it", "", "--until");
    sites.triggers = resolve_probes(until, kernel, sites.findings);
    // A ring is stopped at a site, and never by a set of functions.
    for (ResolvedProbe& trigger : sites.triggers) {
      trigger.sites = sites_of(trigger, until, kernel, sites.findings);
      trigger.functions.reset();
    }
  }
  return sites;
}

void for_each_match(const Probe& probe, size_t count, std::string_view noun, Findings& findings,
                    const std::function<void(size_t)>& take) {
  std::exception_ptr first;
  std::string reason;
  size_t skipped = 0;
  for (size_t index = 0; index < count; ++index) {
    try {
      take(index);
    } catch (const TooManySites&) {
      throw;
    } catch (const Error& error) {
      if (skipped++ > 0) continue;
      first = std::current_exception();
      reason = error.what();
    }
  }
  if (skipped == 0) return;
  if (skipped == count) std::rethrow_exception(first);
  findings.notes.push_back("'" + probe.where + "': skipped " + count_of(skipped, noun) +
                           (skipped > 1 ? ", the first because " : ": ") + reason);
}

std::string condition_for(const Resolving& resolving, const std::vector<std::string>& fields,
                          const std::vector<std::string>& other_fields) {
  const Probe& probe = resolving.probe;
  if (const std::string missing = first_missing_field(probe.condition, fields); !missing.empty()) {
    NearMatches near(missing);
    std::vector<std::string> known = fields;
    for (const std::string& field : other_fields) {
      if (!field.empty() && !includes(known, field)) known.push_back(field);
    }
    for (const std::string& field : known) near.consider(field);
    known.insert(known.end(), {"comm", "cpu", "common_pid"});
    throw UsageError("the probe '" + probe.typed + "' has no field '" + missing + "'",
                     near.question("its fields are " + join(known, ", ")));
  }
  const std::string& filter = resolving.question.filter;
  if (filter.empty() || !first_missing_field(filter, fields).empty()) return probe.condition;
  resolving.findings.filter_applies = true;
  return both_conditions(probe.condition, filter);
}

void add_site(const Resolving& resolving, Site site) {
  const Probe& probe = resolving.probe;
  const Needs needs = resolving.question.needs();
  const bool shows_returns = needs.returns && site.is_function_start && !probe.at_return && !site.is_one_hit;
  std::vector<std::string> fields = names_of(site.at_entry);
  const std::vector<std::string> entry_fields = fields;
  const auto aggregates = [&](std::string_view name) { return needs.histogram && needs.histogram->uses(name); };

  const bool wants_result =
      shows_returns || (probe.at_return && !probe.raw && probe.values.empty()) ||
      (site.is_function_start && !includes(fields, "ret") && (mentions(probe.condition, "ret") || aggregates("ret")));
  const auto is_result = [](const FetchArgument& a) { return a.shown_name() == "ret" || contains(a.typed, "$retval"); };
  const bool has_result = probe.at_return || shows_returns ? std::ranges::any_of(site.at_exit, is_result)
                                                           : includes(names_of(site.at_exit), "ret");
  if (wants_result && !has_result) {
    site.at_exit.push_back({"ret", Operand::result(), "s32"});
    if (site.at_exit_with_result) site.at_exit = *site.at_exit_with_result;
  }
  finish_values(resolving, site);
  for (const std::string& name : names_of(site.at_exit)) fields.push_back(name);
  const bool has_own_duration = includes(fields, kDurationField);
  if (site.is_function_start && !has_own_duration) fields.emplace_back(kDurationField);
  site.condition = condition_for(resolving, fields, site.other_fields);

  const bool is_timed = (!has_own_duration && mentions(site.condition, kDurationField)) ||
                        (!has_own_duration && site.is_function_start && aggregates(kDurationField)) ||
                        (!needs.values() && site.is_function_start && !probe.raw && !probe.at_return);
  site.needs_exit = probe.at_return || is_timed || shows_returns || !site.at_exit.empty();
  // A return instruction may be shared with other functions, and a user stack is taken where the call begins.
  site.needs_entry = !probe.at_return || is_timed || !site.at_entry.empty() || !site.exit_instructions.empty() ||
                     (resolving.question.stacks.user && site.is_user());
  site.shows_entry = !site.needs_exit || (shows_returns && first_missing_field(site.condition, entry_fields).empty());
  // Each call in a tree is wanted, whatever the condition says of it.
  if (site.graph) site.graph.condition = std::exchange(site.condition, "");
  resolving.resolved.sites.push_back(std::move(site));
}

}  // namespace zond
