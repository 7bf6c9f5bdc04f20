#include "output/record_writer.h"
#include "output/tool_writers.h"

namespace zond {

void print_plan(Output& output, const Setup& setup) {
  RecordWriter records(output, "step", {"phase", "action"});
  const auto print = [&](const std::string& phase, const auto& actions) {
    if (output.format() == Format::text) output.put_heading("# To " + phase + ":");
    for (const auto& action : actions) {
      output.format() == Format::text ? output.text().put_line(describe(action))
                                      : records.begin().text(phase).text(describe(action)).end();
    }
  };
  std::vector<Action> undo;
  for (const Step& step : setup.steps) undo.insert(undo.begin(), step.undo.begin(), step.undo.end());
  if (output.format() == Format::text) output.put_heading("# Nothing has been changed. Paths are in tracefs.");
  print("set up", setup.steps);
  if (!setup.sampled.empty()) print("sample", setup.sampled);
  print("start", setup.switch_on);
  if (!setup.steps_if_skipped.empty()) print("go on if a program is skipped", setup.steps_if_skipped);
  print("stop", setup.switch_off);
  print("undo", undo);
}

}  // namespace zond
