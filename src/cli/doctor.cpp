#include <unistd.h>

#include <fmt/core.h>
#include "base/interruption.h"
#include "base/strings.h"
#include "cli/option_values.h"
#include "cli/several_targets.h"
#include "cli/verbs.h"
#include "output/record_writer.h"
#include "output/table.h"
#include "plan/diagnosis.h"
#include "target/overhead.h"
#include "target/survey.h"
#include "target/symbol_survey.h"

namespace zond {
namespace {

std::vector<Check> stages_passed_by(const Transport& transport) {
  const auto* remote = dynamic_cast<const RemoteTransport*>(&transport);
  return remote != nullptr ? remote->stages_passed() : std::vector<Check>();
}

// False if nothing can be traced at all; the last check then says why.
bool examine(Transport& transport, const Invocation& invocation, std::vector<Check>& checks) {
  std::string stage = "agent";
  try {
    Agent agent(transport, invocation.command_line);
    checks = stages_passed_by(transport);
    const wire::Welcome& welcome = agent.welcome();
    checks.push_back({"kernel", true, "Linux " + welcome.release + " on " + welcome.machine});
    stage = welcome.uid != 0 ? "root" : "tracefs";
    require_tracing(agent, invocation.command_line);
    Kernel kernel;
    survey_symbols(agent, kernel);
    survey_state(agent, kernel, false);
    kernel.files.add(agent.call<wire::Answers>(wire::Query{diagnosis_queries()}));
    checks.push_back({"tracefs", true,
                      welcome.tracefs.empty() ? "not mounted, so zond mounts it for itself" : "at " + welcome.tracefs});
    for (Check& check : diagnose(kernel)) checks.push_back(std::move(check));
    return true;
  } catch (const ConnectionError& error) {
    checks = stages_passed_by(transport);
    checks.push_back({error.stage(), false, error.what(), error.hint()});
    return false;
  } catch (const Error& error) {
    checks.push_back({stage, false, error.what(), error.hint()});
    return false;
  }
}

void print_checks(Output& output, const std::vector<Check>& checks) {
  if (output.format() == Format::text) {
    Table table({{"Check", Table::Align::left}, {"OK", Table::Align::left}, {"Detail", Table::Align::left}});
    for (const Check& check : checks) {
      table.add({check.name, check.ok ? "yes" : "NO", check.detail});
      for (const std::string_view line : split(check.hint, '\n')) table.add({"", "", "-> " + std::string(line)});
    }
    return table.print(output);
  }
  RecordWriter records(output, "check", {"name", "ok", "detail", "hint"});
  for (const Check& check : checks) {
    records.begin().text(check.name).boolean(check.ok).text(check.detail);
    (check.hint.empty() ? records.null() : records.text(check.hint)).end();
  }
}

void print_costs(Output& output, const std::vector<ProbeCost>& costs) {
  if (output.format() == Format::text) {
    Table table(
        {{"Probe", Table::Align::left}, {"ns a hit", Table::Align::right}, {"To a tracepoint", Table::Align::right}});
    for (const ProbeCost& cost : costs) {
      table.add({cost.kind, cost.ns ? std::to_string(*cost.ns) : "?",
                 cost.relative ? fmt::format("{:.2f}", *cost.relative) : "?"});
    }
    table.print(output);
  } else {
    RecordWriter records(output, "overhead", {"kind", "ns", "relative"});
    for (const ProbeCost& cost : costs) {
      records.begin().text(cost.kind).number(cost.ns);
      (cost.relative ? records.nested(fmt::format("{:.2f}", *cost.relative)) : records.null()).end();
    }
  }
  output.flush();
  for (const ProbeCost& cost : costs) {
    if (!cost.problem.empty()) tell_user(cost.kind + " was not measured: " + cost.problem);
  }
}

class DoctorVerb : public Verb {
 public:
  Description describe() const override {
    return {"doctor", "What can this kernel do, and what is in the way?", R"(
sudo zond doctor
sudo zond doctor --overhead
zond doctor --on root@board)"};
  }

  void declare(Options& options) override {
    options.flag("--overhead", measures_overhead_, "Measure what one hit of each kind of probe costs there");
    format_.declare(options);
    target_.declare(options);
  }

  int run(const Invocation& invocation) override {
    if (target_.are_several()) return run_again_for_each(target_, format_.format(), [&] { return run(invocation); });
    Output output(STDOUT_FILENO, format_.format());
    if (measures_overhead_) {
      catch_interruptions();
      const auto transport = target_.transport();
      Agent agent(*transport, invocation.command_line);
      require_tracing(agent, invocation.command_line);
      print_costs(output, measure_probe_costs(agent));
      return 0;
    }
    std::vector<Check> checks;
    const bool can_trace = examine(*target_.transport(), invocation, checks);
    print_checks(output, checks);
    output.flush();
    if (!can_trace) throw Error(checks.back().detail, checks.back().hint);
    return 0;
  }

 private:
  bool measures_overhead_ = false;
  FormatOptions format_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_doctor_verb() { return std::make_unique<DoctorVerb>(); }

}  // namespace zond
