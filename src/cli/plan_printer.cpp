#include "cli/plan_printer.h"

#include "output/record_writer.h"

namespace zond {

void print_plan(Output& output, const Plan& plan) {
  std::vector<Action> set_up;
  std::vector<Action> undo;
  for (const PlannedStep& planned : plan.steps) {
    set_up.push_back(planned.step.apply);
    undo.insert(undo.begin(), planned.step.undo.begin(), planned.step.undo.end());
  }
  const std::pair<const char*, std::vector<Action>> phases[] = {
      {"set up", set_up},
      {"start", plan.switch_on},
      {"stop", {plan.switch_off.rbegin(), plan.switch_off.rend()}},
      {"undo", undo}};

  RecordWriter records(output, "step", {"phase", "action"});
  if (output.format() == Format::text) output.put_heading("# Nothing has been changed. Paths are in tracefs.");
  for (const auto& [phase, actions] : phases) {
    if (output.format() == Format::text) output.put_heading(std::string("# To ") + phase + ":");
    for (const Action& action : actions) {
      if (output.format() != Format::text) {
        records.begin().text(phase).text(describe(action)).end();
        continue;
      }
      output.text().put_printable(describe(action));
      output.text().put('\n');
    }
  }
}

}  // namespace zond
