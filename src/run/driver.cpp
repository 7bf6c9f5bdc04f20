#include "run/driver.h"

#include <fcntl.h>

#include <csignal>

#include "analysis/task_filter.h"
#include "base/interruption.h"
#include "output/tool_writers.h"
#include "run/live_source.h"
#include "run/recorded_source.h"

namespace zond {
namespace {

// Returns the exit status. If the answer takes another capture, `next` gets the question for that.
int read_into_view(const RunSettings& settings, Source& source, Output& output, std::string* report,
                   std::optional<VerbQuestion>& next) {
  const Question& question = source.question();
  std::unique_ptr<Saving> saving;  // Before the set-up, so that a file that cannot be written costs nothing.
  if (question.is_saved) saving = std::make_unique<Saving>(settings, settings.save.path, question, source.info());
  source.set_up();

  const ViewContext context{output, source.info(), question, source, source.facts(), settings, saving, report};
  const auto view = std::visit([&](const auto& asked) { return make_view(asked, context); }, question.verb);
  EventSink& kept =
      saving ? saving->before(view->sink(), context.is_live() && !view->prints_as_it_goes()) : view->sink();
  const Scope& scope = question.scope;
  TaskFilter chosen(source.info(), scope.processes, scope.threads, scope.names, kept);
  if (question.needs().activity.is_of_every_task) chosen.keep_all_activity();
  EventSink& first =
      !question.needs().sees_every_task && !context.facts.has_tested_scope && (scope.has_ids() || !scope.names.empty())
          ? chosen
          : kept;
  const auto finish_results = [&] {
    view->sink().on_end();
    output.flush();
  };

  Ending ending;
  int status = 0;
  try {
    do {
      ending = source.read(first, [&] { view->catch_up(); });
      if (ending.is_given_up) return 0;
    } while (view->on_stop(ending));
    status = source.close();
  } catch (const AgentLost& lost) {
    view->on_agent_lost(lost);
    finish_results();
    if (saving) saving->finish({.flaw = "its capture lost the connection to the target"});
    throw;
  } catch (const SystemError&) {  // The disk is full.
    if (context.is_live()) finish_results();
    throw;
  }
  finish_results();
  if (saving) saving->finish(ending.totals);
  next = view->next_question();
  if (output.has_lost_reader() || next) return 0;
  view->tell_closing_notes();
  source.conclude(output, *view, ending);
  return status;
}

int answer_from_recording(const RunSettings& settings) {
  RecordedSource source(settings);
  std::signal(SIGPIPE, SIG_IGN);
  ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, static_cast<int>(kMebibyte));  // If it is a pipe, this saves most wake-ups.
  Output output(STDOUT_FILENO, settings.format);
  std::optional<VerbQuestion> never;
  return read_into_view(settings, source, output, nullptr, never);
}

int answer_on_target(RunSettings settings, const Targets& one, std::string* report) {
  settings.save.path = one.own_file(settings.save.path);
  settings.exported.path = one.own_file(settings.exported.path);
  Output output(STDOUT_FILENO, settings.format);
  catch_interruptions();
  if (settings.question.needs().ring != nullptr) catch_trigger_signal();
  for (std::optional<VerbQuestion> next;; settings.question.verb = *next) {
    LiveSource source(settings, one.transport(), output);
    if (settings.is_dry_run) print_plan(output, source.dry_run());
    const int status = settings.is_dry_run ? 0 : read_into_view(settings, source, output, report, next);
    output.flush();
    if (!next) return status;
  }
}

}  // namespace

int answer(const RunSettings& settings) {
  if (!settings.input.path.empty()) return answer_from_recording(settings);
  const auto work = [&](const Targets& one, std::string& report) {
    return answer_on_target(settings, one, settings.targets.are_several() ? &report : nullptr);
  };
  const auto add_up = [&](auto&... results) {
    std::visit([&](const auto& asked) { write_totals(asked, results...); }, settings.question.verb);
  };
  return run_on_each_target(settings.targets, settings.format, work, add_up);
}

}  // namespace zond
