#pragma once

#include "capture/c_library_reader.h"
#include "capture/cgroup_filter.h"
#include "engine/engine.h"

namespace zond {

struct CaptureSettings {
  Question question;
  std::string command_line;  // zond's own
  std::string user;          // who runs the command
  bool command_prints_to_stderr = false;
  Tell tell = [](const Diagnostic&) {};
};

struct CaptureOutcome {
  TraceTotals totals;
  uint64_t elapsed_ns = 0;
  wire::Stopped::Reason reason = wire::Stopped::Reason::asked;
};

// One capture on one target: dry_run() or set_up(), then run(), then tear_down().
// Whenever it is destroyed, the target is left as it was found.
class Capture {
 public:
  Capture(Transport& transport, CaptureSettings settings);
  Capture(const Capture&) = delete;
  ~Capture();

  // Changes nothing on the target.
  Setup dry_run();

  void set_up();

  // Delivers events until the capture ends. It does not call the sink's on_end(). A ring can run again.
  CaptureOutcome run(EventSink& sink, uint64_t duration_ns);

  // After AgentLost: has a new agent stop a ring and deliver it. Nothing if the target has undone it, or is out of
  // reach.
  std::optional<CaptureOutcome> rescue_ring(EventSink& sink);

  // Returns the command's exit status, or 0 if there was none or zond had to end it.
  int tear_down();

  // With the ids that tracing knows its tasks by, which differ in a pid namespace.
  const Question& question() const { return traced_question_; }
  const Session& session() const { return session_; }
  const Sites& sites() const { return sites_; }
  std::string_view engine_name() const { return engine_->name(); }
  const Readout& readout() const { return readout_; }
  // Null unless the kernel adds the hits up.
  std::unique_ptr<TotalsReader> totals() { return engine_->totals(*agent_, info_); }
  const Kernel& kernel() const { return kernel_; }
  const TraceInfo& info() const { return info_; }
  Agent& agent() { return *agent_; }

 private:
  friend class LiveStream;

  void survey(bool sweep);
  void survey_with_binaries();
  void resolve_probes();
  void resolve_with_all_symbols();
  void check_scope();
  void prepare_for_programs();
  Setup plan_with_cheapest_engine();
  Setup plan();
  bool try_apply();
  void leave_measured_cpus(const Setup& setup, const std::vector<wire::StepFailure>& failures) const;
  bool needs_tracepoint(std::string_view name) const;
  std::vector<wire::FileQuery> trace_queries() const;
  void describe_trace();
  void sweep_after_lost_agent() noexcept;

  Transport& transport_;
  CaptureSettings settings_;
  std::unique_ptr<Agent> agent_;
  Session session_;
  Question traced_question_;
  std::shared_ptr<FileSource> files_;
  std::vector<Tid> searched_tasks_;  // for the binaries that probes name
  std::optional<Cgroup> cgroup_;
  std::optional<CLibraryReader> c_library_;
  Kernel kernel_;
  Sites sites_;
  std::vector<std::unique_ptr<Engine>> engines_;
  Engine* engine_ = nullptr;  // the one whose plan is in use
  std::string why_not_cheaper_;
  std::vector<std::string> told_notes_;
  TraceInfo info_;
  Readout readout_;
  bool has_fixed_addresses_ = false;  // the command
  bool has_few_symbols_ = false;
  bool needs_undo_ = false;
  bool has_run_ = false;
};

}  // namespace zond
