#include <zond/marker.h>

#include "base/interruption.h"
#include "engine/survey.h"
#include "engine/tools.h"
#include "output/diagnostics.h"
#include "output/tool_writers.h"
#include "resolve/listing.h"
#include "resolve/probe_kind.h"
#include "run/several_targets.h"
#include "run/tools/tools.h"

namespace zond {
namespace {

// False if nothing can be traced at all; the last check then says why.
bool examine(Transport& transport, const std::string& command_line, std::vector<Check>& checks) {
  std::string stage = "agent";
  try {
    Agent agent(transport, command_line);
    checks = transport.stages_passed();
    const wire::Welcome& welcome = agent.welcome();
    checks.push_back({"kernel", true, "Linux " + welcome.release + " on " + welcome.machine});
    stage = welcome.uid != 0 ? "root" : "tracefs";
    require_tracing(agent, command_line);
    for (Check& check : diagnose(agent, transport.files(agent))) checks.push_back(std::move(check));
    return true;
  } catch (const ConnectionError& error) {
    checks = transport.stages_passed();
    checks.push_back({error.stage(), false, error.what(), error.hint()});
    return false;
  } catch (const Error& error) {
    checks.push_back({stage, false, error.what(), error.hint()});
    return false;
  }
}

std::string cut_to_a_mark(std::string text) {
  if (text.size() <= ZOND_MARK_LIMIT) return text;
  tell_user("the text is cut: a mark has at most " + count_of(ZOND_MARK_LIMIT, "byte"));
  size_t length = ZOND_MARK_LIMIT - std::string_view(ZOND_MARK_CUT).size();
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return text.substr(0, length) + ZOND_MARK_CUT;
}

using ToolWork = std::function<int(Transport&, Output&)>;

int on_each_target(const ToolSettings& settings, const ToolWork& work) {
  return run_on_each_target(settings.targets, settings.format, [&](const Targets& one, std::string& /*report*/) {
    Output output(STDOUT_FILENO, settings.format);
    return work(*one.transport(), output);
  });
}

}  // namespace

int list_probes(const ToolSettings& settings, const ListOptions& options) {
  return on_each_target(settings, [&](Transport& transport, Output& output) {
    Agent agent(transport, settings.command_line);
    Kernel kernel;
    attach_sources(transport.files(agent), agent, kernel, options.processes, options.kernel_debug_files);
    std::vector<std::string> wanted_fields;
    for (const std::string& pattern : options.patterns) {
      // Reading a binary takes no privilege.
      if (!ProbeKind::of(pattern, kernel.sources.get()).is_in_user_code())
        require_tracing(agent, settings.command_line);
      if (options.with_fields) wanted_fields.push_back(as_tracepoint_pattern(pattern));
    }
    survey_tracepoints(agent, kernel, wanted_fields);
    print_listing(output,
                  list_matches(kernel, options.patterns, options.with_fields, [&] { survey_symbols(agent, kernel); }));
    return 0;
  });
}

int examine_targets(const ToolSettings& settings) {
  return on_each_target(settings, [&](Transport& transport, Output& output) {
    std::vector<Check> checks;
    const bool can_trace = examine(transport, settings.command_line, checks);
    print_checks(output, checks);
    output.flush();
    if (!can_trace) throw Error(checks.back().detail, checks.back().hint);
    return 0;
  });
}

int measure_overhead(const ToolSettings& settings) {
  return on_each_target(settings, [&](Transport& transport, Output& output) {
    catch_interruptions();
    Agent agent(transport, settings.command_line);
    require_tracing(agent, settings.command_line);
    print_costs(output, measure_probe_costs(agent));
    return 0;
  });
}

int clean_targets(const ToolSettings& settings) {
  return on_each_target(settings, [&](Transport& transport, Output& /*output*/) {
    Agent agent(transport, settings.command_line);
    require_tracing(agent, settings.command_line);
    const auto locked = agent.call<wire::Locked>(wire::Lock{});
    for (const wire::OtherCapture& swept : locked.swept) tell_user("removed what was left by " + describe(swept));
    for (const wire::OtherCapture& other : locked.others) {
      if (other.is_running) tell_user("left alone, because it is running: " + describe(other));
    }
    for (const std::string& left : locked.left) tell_user(left);
    if (locked.swept.empty() && locked.left.empty()) tell_user("nothing to clean");
    return locked.left.empty() ? 0 : 1;
  });
}

int mark_captures(const ToolSettings& settings, std::string text, bool starts, bool stops) {
  const Mark mark{cut_to_a_mark(std::move(text)), starts, stops};
  const auto transport = settings.targets.transport();
  Agent agent(*transport, settings.command_line);
  require_tracing(agent, settings.command_line);
  const MarkReceipt receipt = put_mark(agent, mark);
  if (receipt.captures == 0) tell_user("no capture is running, so the mark went nowhere");
  for (size_t i = 0; i < receipt.missed; ++i)
    tell_user("a capture missed the mark: it is paused, or narrowed to other CPUs");
  return 0;
}

}  // namespace zond
