#include "plan/tracepoints.h"

#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "probe/condition.h"
#include "probe/function_pattern.h"
#include "probe/tracepoint_pattern.h"

namespace zond {
namespace {

std::vector<std::string> field_names_of(const Tracepoint& tracepoint) {
  std::vector<std::string> names;
  names.reserve(tracepoint.fields.size());
  for (const Field& field : tracepoint.fields) names.push_back(field.name);
  return names;
}

bool has_fields_for(const Tracepoint& tracepoint, const std::string& condition) {
  if (condition.empty()) return true;
  const std::vector<std::string> needed = Condition::parse(condition).fields();
  return std::all_of(needed.begin(), needed.end(), [&](const std::string& name) {
    return is_universal_field(name) || find_field(tracepoint.fields, name) != nullptr;
  });
}

// The kernel knows a task's name at the time of the event, and the host must agree with a recording, so only the
// event's own fields are left to the kernel.
std::string kernel_filter_for(const Tracepoint& tracepoint, const std::string& text) {
  if (text.empty()) return {};
  const Condition condition = Condition::parse(text);
  for (const std::string& name : condition.fields()) {
    if (find_field(tracepoint.fields, name) == nullptr && name != "common_pid") return {};
  }
  return condition.to_kernel_filter();
}

void check_tracepoint_probe(const Request& request, const Probe& probe, const std::vector<const Tracepoint*>& found,
                            const EngineChoice& engine) {
  const std::string subject = "'" + probe.where + "' is a tracepoint, ";
  if (request.question == Request::Question::graph) {
    throw UsageError(subject + "and graph takes kernel functions", "`zond trace` shows tracepoints");
  }
  if (engine.tracer == Tracer::profiler) {
    throw UsageError(subject + "and the profiler only counts functions", "leave out --engine profiler");
  }
  if (probe.at_return || probe.offset) throw UsageError(subject + "which has no return and no offsets");
  // A system call's data is recorded only on request.
  const auto names_user_data = [&](const Value& value) {
    return value.typed == value.expression && std::ranges::any_of(found, [&](const Tracepoint* tracepoint) {
             const Field* field = find_field(tracepoint->fields, value.expression);
             return field != nullptr && field->holds_user_data();
           });
  };
  if (!std::ranges::all_of(probe.values, names_user_data)) {
    throw UsageError(
        subject + "which always records its own fields and takes no values",
        "a condition begins with `if`; `zond list --fields " + shell_quote(probe.where) + "` shows the fields");
  }
}

void add_tracepoint(const Request& request, const Probe& probe, const Tracepoint& tracepoint, Selection& selection) {
  std::string condition = condition_for(request, probe, field_names_of(tracepoint), selection);
  auto& events = selection.static_events;
  const auto earlier = std::find_if(events.begin(), events.end(), [&](const StaticEvent& known) {
    return known.event.event == tracepoint.name && known.event.system == tracepoint.system;
  });
  if (earlier == events.end()) {
    events.push_back({{.system = tracepoint.system,
                       .event = tracepoint.name,
                       .name = tracepoint.name,
                       .typed = probe.typed,
                       .condition = condition},
                      kernel_filter_for(tracepoint, condition)});
    return;
  }
  // An event is a hit once, if any of the probes that name it wants it.
  earlier->event.condition = either_condition(earlier->event.condition, condition);
  earlier->kernel_filter = kernel_filter_for(tracepoint, earlier->event.condition);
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
    if (namesake == nullptr || std::any_of(kernel.symbols.all().begin(), kernel.symbols.all().end(), is_clone)) return;
    throw Error("no kernel function matches '" + typed + "'",
                "did you mean the tracepoint " + namesake->system + ":" + typed + "?");
  }

  const std::string& system = pattern->system.pattern();
  const auto is_in_module = [&](const KernelSymbol& symbol) { return symbol.module == system; };
  const bool is_module = std::any_of(kernel.symbols.all().begin(), kernel.symbols.all().end(), is_in_module);
  if (!pattern->is_certain && (is_module || (!is_system && namesake == nullptr))) return;
  const std::string question =
      namesake != nullptr ? "did you mean " + namesake->system + ":" + namesake->name + "?" : near.question();
  throw Error("no tracepoint matches '" + typed + "'", (question.empty() ? "" : question + "  ") + "`zond list '" +
                                                           (is_system ? system : "*") + ":*'` shows them all");
}

bool select_tracepoints(const Request& request, const Kernel& kernel, const Probe& probe, const EngineChoice& engine,
                        Selection& selection) {
  if (probe.raw) return false;
  std::vector<const Tracepoint*> found = find_tracepoints(kernel, probe.where);
  if (found.empty()) return false;
  check_tracepoint_probe(request, probe, found, engine);

  // If none has the condition's fields, the first stays to give the error.
  const auto lacks_fields = [&](const Tracepoint* tracepoint) { return !has_fields_for(*tracepoint, probe.condition); };
  if (!std::all_of(found.begin(), found.end(), lacks_fields)) {
    if (const size_t skipped = std::erase_if(found, lacks_fields)) {
      selection.notes.push_back("'" + probe.where + "': skipped " + count_of(skipped, "tracepoint") +
                                " without the condition's fields");
    }
  }
  for (const Tracepoint* tracepoint : found) add_tracepoint(request, probe, *tracepoint, selection);
  return true;
}

}  // namespace zond
