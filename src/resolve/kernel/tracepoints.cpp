#include "base/near_matches.h"
#include "probe/condition.h"
#include "probe/function_pattern.h"
#include "probe/tracepoint_pattern.h"
#include "resolve/kernel/kernel.h"
#include "resolve/site_values.h"

namespace zond {
namespace {

bool has_fields_for(const Tracepoint& tracepoint, const Probe& probe) {
  return std::ranges::all_of(fields_in(probe.condition), [&](const std::string& name) {
    return is_universal_field(name) || find_field(tracepoint.fields, name) != nullptr ||
           includes(each_of(probe.values, &Value::name), name);
  });
}

void check_tracepoint_probe(const Question& question, const Probe& probe) {
  const std::string subject = "'" + probe.where + "' is a tracepoint, ";
  if (question.needs().callees())
    throw UsageError(subject + "and graph takes kernel functions", "`zond trace` shows tracepoints");
  if (probe.at_return || probe.offset) throw UsageError(subject + "which has no return and no offsets");
}

void resolve_tracepoint(const Resolving& resolving, const Tracepoint& tracepoint) {
  Site site{.name = tracepoint.name, .place = &tracepoint, .is_function_start = false};
  site.named_fields = named_fields_of(resolving, tracepoint);
  // A system call's data is recorded only on request, and naming it asks for no more.
  const auto names_user_data = [&](const Value& value) {
    return value.typed == value.expression && value.expression.starts_with("__") && value.expression.ends_with("_val");
  };
  const bool has_values = !std::ranges::all_of(resolving.probe.values, names_user_data);
  if (has_values) add_tracepoint_values(resolving, site);
  site.condition = with_enumerators_as_numbers(
      resolving, site,
      condition_for(resolving, has_values ? names_of(site.at_entry) : each_of(tracepoint.fields, &Field::name)));
  resolving.resolved.sites.push_back(std::move(site));
}

}  // namespace

std::vector<const Tracepoint*> find_tracepoints(const Kernel& kernel, std::string_view where) {
  const std::optional<TracepointPattern> pattern = TracepointPattern::of(where);
  if (!pattern) return {};
  std::vector<const Tracepoint*> found;
  for (const Tracepoint& tracepoint : kernel.tracepoints) {
    // While we have someone's probe enabled they cannot delete it, so a glob of systems leaves those alone.
    const bool is_avoided = tracepoint.is_dynamic && is_glob(pattern->system.pattern());
    if (!is_avoided && pattern->matches(tracepoint.system, tracepoint.name)) found.push_back(&tracepoint);
  }
  return found;
}

void fail_if_meant_as_tracepoint(const Kernel& kernel, std::string_view where) {
  const std::optional<TracepointPattern> pattern = TracepointPattern::of(where);
  const std::string_view name = pattern ? std::string_view(pattern->name.pattern()) : where;
  if (!pattern && (contains(where, ":") || kernel.symbols.find_by_name(where) != nullptr)) return;

  const Tracepoint* namesake = nullptr;
  bool is_system = false;
  NearMatches near(where.substr(where.starts_with("tracepoint:") ? 11 : 0));
  for (const Tracepoint& tracepoint : kernel.tracepoints) {
    if (tracepoint.name == name) namesake = &tracepoint;
    if (!pattern) continue;
    is_system = is_system || tracepoint.system == pattern->system.pattern();
    near.consider(tracepoint.system + ":" + tracepoint.name);
  }
  const std::string typed(where);
  if (!pattern) {
    const FunctionPattern function(where);
    const auto is_clone = [&](const KernelSymbol& symbol) { return function.matches(symbol.name, symbol.module); };
    if (namesake == nullptr || std::ranges::any_of(kernel.symbols.all(), is_clone)) return;
    throw Error("no kernel function matches '" + typed + "'",
                "did you mean the tracepoint " + namesake->system + ":" + typed + "?");
  }

  const std::string& system = pattern->system.pattern();
  const auto is_in_module = [&](const KernelSymbol& symbol) { return symbol.module == system; };
  const bool is_module = std::ranges::any_of(kernel.symbols.all(), is_in_module);
  if (!pattern->is_certain && (is_module || (!is_system && namesake == nullptr))) return;
  const std::string question =
      namesake != nullptr ? "did you mean " + namesake->system + ":" + namesake->name + "?" : near.question();
  throw Error("no tracepoint matches '" + typed + "'", (question.empty() ? "" : question + "  ") + "`zond list '" +
                                                           (is_system ? system : "*") + ":*'` shows them all");
}

bool resolve_tracepoints(const Resolving& resolving) {
  const Probe& probe = resolving.probe;
  if (probe.raw) return false;
  std::vector<const Tracepoint*> found = find_tracepoints(resolving.kernel, probe.where);
  if (found.empty()) return false;
  check_tracepoint_probe(resolving.question, probe);

  // If none has the condition's fields, the first stays to give the error.
  const auto lacks_fields = [&](const Tracepoint* tracepoint) { return !has_fields_for(*tracepoint, probe); };
  if (!std::ranges::all_of(found, lacks_fields)) {
    if (const size_t skipped = std::erase_if(found, lacks_fields)) {
      resolving.findings.notes.push_back("'" + probe.where + "': skipped " + count_of(skipped, "tracepoint") +
                                         " without the condition's fields");
    }
  }
  for_each_match(probe, found.size(), "tracepoint", resolving.findings,
                 [&](size_t index) { resolve_tracepoint(resolving, *found[index]); });
  return true;
}

}  // namespace zond
