#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "decode/trace_info.h"
#include "plan/plan.h"
#include "target/agent.h"
#include "target/c_library_reader.h"
#include "target/cgroup_filter.h"
#include "target/symbol_survey.h"

namespace zond {

struct CaptureSettings {
  Request request;
  wire::Spawn command;       // no arguments for none
  uint64_t duration_ns = 0;  // 0 for no limit
  std::string command_line;  // zond's own
  bool is_saved = false;     // so it must have all that any reader may need
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

struct CaptureOutcome {
  TraceTotals totals;
  uint64_t elapsed_ns = 0;
  wire::Stopped::Reason reason = wire::Stopped::Reason::asked;
};

// One capture on one target: plan() or set_up(), then run(), then tear_down().
// Whenever it is destroyed, the target is left as it was found.
class Capture {
 public:
  Capture(Transport& transport, CaptureSettings settings);
  Capture(const Capture&) = delete;
  ~Capture();

  // Changes nothing on the target.
  const Plan& dry_run();

  void set_up();

  // Delivers events until the capture ends. It does not call the sink's on_end(). A ring can run again.
  CaptureOutcome run(EventSink& sink, uint64_t duration_ns);

  // After AgentLost: has a new agent stop a ring and deliver it. Nothing if the target has undone it, or is out of
  // reach.
  std::optional<CaptureOutcome> rescue_ring(EventSink& sink);

  // Returns the command's exit status, or 0 if there was none or zond had to end it.
  int tear_down();

  const Request& request() const { return traced_request_; }
  const Session& session() const { return session_; }
  const Plan& plan() const { return plan_; }
  const Kernel& kernel() const { return kernel_; }
  const TraceInfo& info() const { return info_; }
  Agent& agent() { return *agent_; }

 private:
  void survey(bool sweep);
  void survey_names();
  void survey_with_binaries();
  void check_scope();
  void prepare_for_programs();
  bool try_apply();
  void leave_measured_cpus(const std::vector<wire::StepFailure>& failures) const;
  void drop_refused_probes(const std::vector<wire::StepFailure>& failures);
  std::vector<wire::FileQuery> trace_queries() const;
  void describe_trace();
  void sweep_after_lost_agent() noexcept;

  Transport& transport_;
  CaptureSettings settings_;
  std::unique_ptr<Agent> agent_;
  Session session_;
  Request traced_request_;  // with the ids that tracing knows its tasks by, which differ in a pid namespace
  Tid command_ = 0;         // as the agent knows it
  std::shared_ptr<FileSource> files_;
  std::vector<Tid> searched_tasks_;  // for the binaries that probes name
  std::optional<Cgroup> cgroup_;
  std::optional<CLibraryReader> c_library_;
  Kernel kernel_;
  Setbacks setbacks_;
  Plan plan_;
  TraceInfo info_;
  std::vector<PageLayout> layouts_;  // of each of the plan's buffers
  SymbolNeed symbol_need_ = SymbolNeed::none;
  bool needs_undo_ = false;
  bool has_run_ = false;
};

}  // namespace zond
