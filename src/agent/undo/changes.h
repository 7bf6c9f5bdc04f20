#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/undo/actions.h"
#include "agent/undo/journal.h"

namespace zond::agent {

// The changes that one capture has made to the kernel, each journalled before it was made.
class Changes {
 public:
  explicit Changes(Journal journal) : journal_(std::move(journal)) {}

  std::optional<wire::StepFailure> apply(const Step& step);

  // For an action that an applied step's undo already covers. Throws SystemError.
  void run(const Action& action);

  // Someone who enables all events enables our probes too, and the kernel erases that buffer when they are deleted,
  // even long after. It does not tell who did, so this must be called now and then.
  void look_for_probe_users();

  const GuardedFiles& guarded_files() const { return runner_.guarded_files(); }
  BpfObjects& bpf() { return runner_.bpf(); }

  // In reverse order. Returns what had to be left, and why; that stays in the journal for a later sweep.
  std::vector<std::string> undo_all();

 private:
  std::string probe_group() const;
  std::string recording_with_our_probes() const;
  std::string undo(const Journal::Entry& entry, const std::string& protected_recording);

  Journal journal_;
  ActionRunner runner_;
};

// Touches nothing that outlasts the call.
wire::Applied try_bpf(const wire::BpfTrial& trial);

// Lists the other captures, after undoing the dead ones if `sweep`. Call it with the SetupLock held.
wire::Locked review_journals(bool sweep);

}  // namespace zond::agent
