#include "agent/undo/changes.h"

#include <cerrno>

#include "agent/undo/tracefs.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

std::string content_of(const std::string& path) {
  std::string content;
  try_read_file(path, content);
  return content;
}

// `buffer` is "" for the top level, else "instances/NAME/".
bool enables_group(const std::string& buffer, const std::string& group) {
  const std::string state = content_of(buffer + "events/" + group + "/enable");
  return state.starts_with('1') || state.starts_with('X');
}

bool holds_events(const std::string& buffer) {
  const std::vector<std::string> paths = expand_path(buffer + "per_cpu/*/stats");
  return std::ranges::any_of(paths,
                             [](const std::string& path) { return value_after(content_of(path), "entries:") != "0"; });
}

}  // namespace

std::optional<wire::StepFailure> Changes::apply(const Step& step) {
  if (step.apply.op == Action::Op::claim) {
    Journal::Head head = journal_.head();
    head.capture.claims.push_back(step.apply.path);
    journal_.save(head);
  }
  Journal::Entry entry{.number = journal_.next_number(), .undo = step.undo};
  if (!entry.undo.empty()) journal_.save(entry);

  const bool may_log = step.apply.path.ends_with("_events");
  const std::string log_before = may_log ? last_logged_error() : "";
  if (const int error = runner_.run(step)) {
    const std::string log = step.program ? runner_.bpf().verifier_log() : may_log ? last_logged_error() : "";
    // The kernel refuses to remove a trigger that it never took.
    if (step.apply.op == Action::Op::append && step.apply.path.ends_with("/trigger") && !entry.undo.empty())
      journal_.mark_done(entry.number);
    return wire::StepFailure{.error = error, .kernel_log = log == log_before ? "" : log};
  }

  if (step.is_borrowed && !entry.undo.empty()) {
    entry.borrowed_path = step.apply.path;
    entry.borrowed_content = content_of(step.apply.path);
    journal_.save(entry);
  }
  return std::nullopt;
}

void Changes::run(const Action& action) {
  if (const int error = runner_.run(action)) throw SystemError("cannot " + describe(action), error);
}

std::string Changes::probe_group() const {
  for (const auto& [number, entry] : journal_.entries()) {
    const Action& action = entry.undo.front();
    if (action.op == Action::Op::remove_probe) return action.text.substr(2, action.text.find('/') - 2);
  }
  return {};
}

void Changes::look_for_probe_users() {
  const std::string group = probe_group();
  if (group.empty()) return;
  std::vector<std::string> buffers = {""};
  for (const std::string& path : expand_path("instances/*")) {
    if (!contains(path, journal_.head().capture.session)) buffers.push_back(path + "/");
  }
  for (const std::string& buffer : buffers) {
    if (includes(journal_.head().probe_users, buffer) || !enables_group(buffer, group)) continue;
    Journal::Head head = journal_.head();
    head.probe_users.push_back(buffer);
    try {
      journal_.save(head);
    } catch (const SystemError&) {
      // It is still known in memory, which serves unless this agent is killed too.
    }
  }
}

std::string Changes::recording_with_our_probes() const {
  for (const std::string& buffer : journal_.head().probe_users) {
    if (enables_group(buffer, probe_group()) || holds_events(buffer))
      return buffer.empty() ? "the top-level buffer" : buffer.substr(0, buffer.size() - 1);
  }
  return {};
}

std::string Changes::undo(const Journal::Entry& entry, const std::string& protected_recording) {
  if (!entry.borrowed_path.empty() && content_of(entry.borrowed_path) != entry.borrowed_content) return {};
  std::string problem;
  for (const Action& action : entry.undo) {
    if (action.op == Action::Op::remove_probe && !protected_recording.empty()) {
      return "the probes in events/" + probe_group() + " stay: " + protected_recording +
             " has enabled them, and removing them would erase its recording";
    }
    const int error = runner_.run(action);
    const bool was_never_done = error == ENOENT || error == ENODEV;
    if (error != 0 && !was_never_done) problem = "cannot " + describe(action) + ": " + describe_errno(error);
  }
  return problem;
}

std::vector<std::string> Changes::undo_all() {
  look_for_probe_users();
  const std::string protected_recording = recording_with_our_probes();
  std::vector<std::string> left;
  const auto entries = journal_.entries();
  for (auto numbered = entries.rbegin(); numbered != entries.rend(); ++numbered) {
    const std::string problem = undo(numbered->second, protected_recording);
    if (problem.empty()) {
      journal_.mark_done(numbered->first);
    } else if (!includes(left, problem)) {
      left.push_back(problem);
    }
  }
  if (left.empty()) journal_.remove_file();
  return left;
}

wire::Applied try_bpf(const wire::BpfTrial& trial) {
  ActionRunner runner;
  wire::Applied applied;
  for (uint32_t index = 0; index < trial.steps.size(); ++index) {
    const Step& step = trial.steps[index];
    const int error = step.map || step.program || step.link ? runner.run(step) : 0;
    if (error != 0) applied.failures.push_back({index, error, step.program ? runner.bpf().verifier_log() : ""});
  }
  applied.printed = runner.bpf().printed();
  return applied;
}

wire::Locked review_journals(bool sweep) {
  wire::Locked review;
  for (Journal& journal : Journal::find_all()) {
    const wire::OtherCapture capture = journal.head().capture;
    if (capture.is_running || !sweep) {
      review.others.push_back(capture);
      continue;
    }
    const std::vector<std::string> left = Changes(std::move(journal)).undo_all();
    (left.empty() ? review.swept : review.others).push_back(capture);
    review.left.insert(review.left.end(), left.begin(), left.end());
  }
  return review;
}

}  // namespace zond::agent
