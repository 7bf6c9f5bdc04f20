#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"
#include "probe/function_pattern.h"

namespace zond {
namespace {

using Functions = std::vector<const TraceableFunction*>;

// With more functions than this, moving a page would cause about as many events as the page holds.
constexpr size_t kMostFunctionsWatchedInZond = 2000;

// The kernel looks a name up by trying all 40,000, but takes a line number at once.
std::string filter_text(const Planning& planning, const Functions& functions) {
  std::string text;
  for (const TraceableFunction* function : functions) {
    if (!text.empty()) text += '\n';
    if (!planning.setbacks.filter_needs_names) {
      text += std::to_string(function->number);
      continue;
    }
    text += function->name;
    if (!function->module.empty()) text += ":mod:" + std::string(function->module);
  }
  return text;
}

// What to write to give one of the top level's function lists its present content again.
std::string text_to_restore(const Planning& planning, const std::string& list) {
  const std::vector<std::string_view> entries = planning.kernel.files.entries(list);
  if (entries.empty()) return {};
  const std::set<std::string_view> lines(entries.begin(), entries.end());
  Functions listed;
  for (const TraceableFunction& function : planning.kernel.functions) {
    if (lines.contains(function.line)) listed.push_back(&function);
  }
  for (const std::string_view line : lines) {
    if (!contains(line, ":")) continue;
    throw Error("cannot take over " + list + ": it has the command '" + std::string(line) + "'",
                "zond could not restore that afterwards");
  }
  return filter_text(planning, listed);
}

void set_aside(const Planning& planning, const std::string& list) {
  if (!planning.kernel.files.entries(list).empty()) borrow(planning.plan, list, "", text_to_restore(planning, list));
}

void add_function_filter(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  const std::string path = directory + "set_ftrace_filter";
  const std::vector<std::string>& awaited = plan.selection.awaited_functions;
  const std::string awaited_text = awaited.empty() ? "" : "\n" + join(awaited, "\n");
  const std::string text = filter_text(planning, plan.selection.functions) + awaited_text;
  if (directory.empty()) {
    borrow(plan, path, text, text_to_restore(planning, path));
    plan.last().step.is_borrowed = awaited.empty();  // Else the kernel itself changes it, when the module comes.
  } else {
    plan.add(write(path, text));
  }
  if (!planning.setbacks.filter_needs_names) plan.last().purpose = PlannedStep::Purpose::numbered_filter;

  // An empty filter means every function, and a module loaded since the list was read would shift its numbers.
  std::string expected;
  for (const TraceableFunction* function : plan.selection.functions) (expected += function->line) += '\n';
  for (const std::string& line : awaited) (expected += line) += '\n';
  plan.add({Action::Op::expect_lines, path, expected});
}

// Roots go by name, and each name takes the kernel a while, so a glob is passed on whole. The host prunes any excess.
std::string roots_text(const Selection& selection) {
  std::vector<Glob> globs;
  std::set<std::string> words;
  for (const ProbeEvent& event : selection.function_events) {
    const FunctionPattern pattern(event.name);
    if (pattern.is_exact() || !pattern.module().empty()) continue;
    const Glob glob(pattern.name());
    const auto matches = [&](const TraceableFunction* function) { return glob.matches(function->name); };
    if (std::ranges::none_of(selection.functions, matches)) continue;
    globs.push_back(glob);
    words.insert(glob.pattern());
  }
  for (const TraceableFunction* function : selection.functions) {
    const auto covers = [&](const Glob& glob) { return glob.matches(function->name); };
    if (std::ranges::none_of(globs, covers)) words.emplace(function->name);
  }
  return join(words, "\n");
}

void set_graph_settings_aside(const Planning& planning, const std::string& directory) {
  const Files& files = planning.kernel.files;
  for (const char* list : {"set_graph_function", "set_graph_notrace"}) {
    std::vector<std::string_view> names = files.entries(list);
    for (std::string_view& name : names) name = name.substr(0, name.find(' '));
    if (!names.empty()) borrow(planning.plan, list, "", join(names, "\n"));
  }
  for (const auto& [path, usual] :
       {std::pair{"max_graph_depth", "0"}, {"tracing_thresh", "0"}, {"options/funcgraph-irqs", "1"}}) {
    if (files.has(path) && files.text(path) != usual) borrow(planning.plan, path, usual, files.text(path));
  }
  // Where each instance has this option for itself, ours has inherited the old value.
  if (!directory.empty() && files.text("options/funcgraph-irqs") == "0") {
    planning.plan.add(write(directory + "options/funcgraph-irqs", "1"));
    planning.plan.last().step.is_optional = true;
  }
}

// Before Linux 6.19 an instance's option holds for every graph.
void add_graph_values(const Planning& planning, const std::string& directory) {
  constexpr const char* kOption = "options/funcgraph-args";
  const auto& [question, kernel, session, setbacks, plan] = planning;
  if (question.has_value("$retval") && !graph_has_results(kernel))
    plan.selection.note("the kernel's calls show no results: its graph tracer lacks CONFIG_FUNCTION_GRAPH_RETVAL");
  if (!question.has_value("$args") || kernel.files.text(kOption) == "1") return;
  if (kernel.files.has(kOption) && plan.choice.why_pruned.empty()) return borrow(plan, directory + kOption, "1", "0");
  plan.selection.note(std::string("the kernel's calls show no arguments: ") +
                      (kernel.files.has(kOption) ? "switching them on would change somebody's graph"
                                                 : "its graph tracer lacks funcgraph-args (Linux 6.15)"));
}

// The host leaves zond's own calls out and keeps the interrupts that land on it. The kernel can only drop both, so it
// is asked to only when zond's own calls would crowd the buffer.
void leave_zond_out(const Planning& planning, const std::string& directory) {
  const bool would_crowd =
      planning.question.needs().callees() || planning.plan.selection.functions.size() > kMostFunctionsWatchedInZond;
  if (!would_crowd || !planning.kernel.files.has("set_ftrace_notrace_pid")) return;
  std::string ids;
  for (const Tid task : planning.session.own_tasks) ids += (ids.empty() ? "" : " ") + std::to_string(task);
  const std::string path = directory + "set_ftrace_notrace_pid";
  set_option(planning, directory, "function-fork", false);
  planning.plan.add(append(path, ids), directory.empty() ? std::vector{write(path)} : std::vector<Action>());
}

// The profiler keeps its results until it is next switched on. To leave none, it runs once more on a function that
// nothing calls.
std::vector<Action> profiler_undo(const Planning& planning) {
  std::vector<Action> undo = {write("function_profile_enabled", "0")};
  if (const TraceableFunction* quiet = quiet_function(planning.kernel)) {
    undo.insert(undo.end(), {write("set_ftrace_filter", filter_text(planning, {quiet})),
                             write("function_profile_enabled", "1"), write("function_profile_enabled", "0"),
                             write("set_ftrace_filter", filter_text(planning, planning.plan.selection.functions))});
  }
  return undo;
}

}  // namespace

void add_tracer_steps(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  if (directory.empty()) set_aside(planning, "set_ftrace_notrace");
  if (plan.choice.clears_graph_settings) set_graph_settings_aside(planning, directory);
  if (!planning.question.needs().callees()) {
    add_function_filter(planning, directory);
  } else if (directory.empty()) {
    set_aside(planning, "set_ftrace_filter");
  }
  if (planning.question.needs().reach != nullptr) add_graph_values(planning, directory);
  if (plan.choice.sets_roots) {
    claim(plan, kGraphRootsClaim);
    borrow(plan, "set_graph_function", roots_text(plan.selection), "");
  }

  if (planning.question.scope.narrows_by_id()) {
    follow_tasks(planning, directory, "set_ftrace_pid", "function-fork");
  } else {
    leave_zond_out(planning, directory);
  }

  const bool is_graph = plan.choice.tracer == Tracer::graph;
  plan.add(write(directory + "current_tracer", is_graph ? "function_graph" : "function"),
           {write(directory + "current_tracer", "nop")});
  plan.last().step.is_borrowed = directory.empty();
  if (is_graph) plan.last().purpose = PlannedStep::Purpose::graph_tracer;
}

void add_profiler_steps(const Planning& planning) {
  Plan& plan = planning.plan;
  claim(plan, kProfilerClaim);
  add_function_filter(planning, "");
  plan.add(write("function_profile_enabled", "0"), profiler_undo(planning));
  plan.switch_on.push_back(write("function_profile_enabled", "1"));
  plan.switch_off.push_back(write("function_profile_enabled", "0"));
}

}  // namespace zond
