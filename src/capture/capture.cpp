#include "capture/capture.h"

#include "base/cpu_affinity.h"
#include "base/interruption.h"
#include "capture/live_stream.h"
#include "capture/process_widths.h"
#include "decode/attachments.h"
#include "decode/syscall_width.h"
#include "decode/user_stack_text.h"
#include "engine/site_events.h"
#include "engine/survey.h"
#include "resolve/kernel/kernel.h"
#include "symbols/debuginfod.h"
#include "target/remote/remote_reader.h"

namespace zond {
namespace {

// Of a cgroup's processes, for the binaries that probes name.
constexpr ptrdiff_t kMostSearchedMembers = 32;

std::string status_path(Tid task) { return "/proc/" + std::to_string(task) + "/status"; }

}  // namespace

Capture::Capture(Transport& transport, CaptureSettings settings)
    : transport_(transport),
      settings_(std::move(settings)),
      agent_(std::make_unique<Agent>(transport, settings_.command_line)) {
  require_tracing(*agent_, settings_.command_line);
  session_ = {.name = agent_->welcome().session, .own_tasks = {agent_->welcome().pid}};
  for (const Tid task : agent_->surroundings().link_tasks) session_.own_tasks.push_back(task);
  for (const Tid task : transport.own_tasks()) session_.own_tasks.push_back(task);
  info_.own_tasks = session_.own_tasks = traced_ids_of(*agent_, session_.own_tasks, false);
  check_scope();

  const Scope& scope = settings_.question.scope;
  traced_question_ = settings_.question;
  traced_question_.scope.processes = traced_ids_of(*agent_, scope.processes, true);
  traced_question_.scope.threads = traced_ids_of(*agent_, scope.threads, true);
  std::vector<Tid> tasks = scope.ids();
  files_ = transport.files(*agent_);
  if (!scope.cgroup.empty()) {
    const std::vector<Tid> members = cgroup_.emplace(*files_, scope.cgroup).processes();
    session_.cgroup_folder = cgroup_->folder();
    if (tasks.empty())
      tasks.assign(members.begin(), members.begin() + std::min<ptrdiff_t>(std::ssize(members), kMostSearchedMembers));
  }
  searched_tasks_ = tasks;
  attach_sources(files_, *agent_, kernel_, tasks, settings_.question.kernel_debug_files);
  prepare_for_programs();
}

// What must be settled before the command is spawned, and takes a look at the target's files.
void Capture::prepare_for_programs() {
  Question& question = settings_.question;
  has_fixed_addresses_ = !question.command.empty() && watches_movable_variable(question, *kernel_.sources);
  const HistogramSpec* histogram = question.needs().histogram;
  if (histogram == nullptr || !histogram->uses_stacks()) return;
  for (const Probe& probe : question.probes) {
    if (ProbeKind::of(probe, kernel_.sources.get()).is_in_user_code())
      traced_question_.stacks.user = question.stacks.user = true;
  }
}

Capture::~Capture() {
  const bool was_killed = !agent_->hang_up();
  if (was_killed && needs_undo_) sweep_after_lost_agent();
}

void Capture::sweep_after_lost_agent() noexcept {
  try {
    Agent sweeper(transport_, settings_.command_line, Agent::Patience::to_the_end);
    for (const std::string& left : sweeper.call<wire::Locked>(wire::Lock{}).left) settings_.tell({left});
  } catch (const std::exception& error) {
    settings_.tell({"could not undo the set-up (" + std::string(error.what()) + "): run `zond clean`"});
  }
}

void Capture::check_scope() {
  Scope& scope = settings_.question.scope;
  std::vector<wire::FileQuery> queries;
  for (const Tid task : scope.ids()) queries.push_back({status_path(task)});
  if (queries.empty()) return;

  const Files files = agent_->read(queries);
  for (const Tid thread : scope.threads) {
    if (!files.has(status_path(thread))) throw Error("no thread has the id " + std::to_string(thread), "", "--tid");
  }
  for (Tid& process : scope.processes) {
    const auto group = parse_number<Tid>(value_after(files.text(status_path(process)), "Tgid:"));
    if (!group) throw Error("no process has the id " + std::to_string(process), "", "--pid");
    if (*group != process) {
      settings_.tell({std::to_string(process) + " is a thread: following its whole process, " + std::to_string(*group) +
                      ". -t follows one thread"});
    }
    process = *group;
  }
}

// Each binary by itself, so that one which seems to be missing does not hide the need for the next.
void Capture::survey_with_binaries() {
  attach_sources(files_, *agent_, kernel_, searched_tasks_, settings_.question.kernel_debug_files);
  survey_names(*agent_, kernel_, settings_.question);
  for (const Probe& probe : settings_.question.all_probes()) {
    const ProbeKind kind = ProbeKind::of(probe, kernel_.sources.get());
    if (kind.is_in_user_code()) kernel_.sources->binaries().find(kind.owner);
  }
}

void Capture::survey(bool sweep) {
  const Question& question = settings_.question;
  RemoteReader* remote = agent_->remote_reader().get();
  auto bpf_survey = may_use_bpf(question) ? std::optional(begin_bpf_survey(*agent_)) : std::nullopt;
  const auto learn_bpf = [&] {
    if (bpf_survey) kernel_.bpf = finish_bpf_survey(*agent_, *std::exchange(bpf_survey, std::nullopt));
  };
  // Another machine's symbols are in the cache, and its round trips are few.
  if (remote != nullptr) {
    remote->ask_ahead([this] { survey_with_binaries(); });
  } else {
    learn_bpf();
    has_few_symbols_ = survey_names_for_bpf(*agent_, kernel_, question);
    if (!has_few_symbols_) survey_names(*agent_, kernel_, question);
  }
  const wire::Locked locked = survey_state(*agent_, kernel_, sweep);
  learn_bpf();
  for (const wire::OtherCapture& swept : locked.swept)
    settings_.tell({"removed what an earlier zond left (" + describe(swept) + ")"});
  if (remote != nullptr) {
    remote->run_until_fetched([this] {
      survey_with_binaries();
      resolve_probes();
      plan_with_cheapest_engine();
    });
  }
  resolve_probes();
}

void Capture::resolve_probes() {
  engines_ = make_engines({*agent_, settings_.question, traced_question_.scope, kernel_, session_, settings_.tell});
  try {
    sites_ = resolve(settings_.question, kernel_);
  } catch (const Error&) {
    if (!has_few_symbols_) throw;
    resolve_with_all_symbols();
  }
}

// Only they can explain an error, or serve tracefs.
void Capture::resolve_with_all_symbols() {
  has_few_symbols_ = false;
  kernel_.symbols = KernelSymbols();
  kernel_.load_functions("");
  survey_names(*agent_, kernel_, settings_.question);
  resolve_probes();
}

Setup Capture::plan_with_cheapest_engine() {
  why_not_cheaper_.clear();
  for (size_t index = 0;; ++index) {
    engine_ = engines_[index].get();
    try {
      return engine_->plan(sites_);
    } catch (const EngineCannot& obstacle) {
      if (has_few_symbols_) break;
      if (index + 1 == engines_.size()) throw;
      why_not_cheaper_ = "not using " + std::string(engine_->name()) + ": " + obstacle.reason();
    }
  }
  resolve_with_all_symbols();
  return plan_with_cheapest_engine();
}

Setup Capture::plan() {
  Setup setup = plan_with_cheapest_engine();
  for (const std::string& note : setup.notes) {
    if (!includes(told_notes_, note)) settings_.tell({note});
  }
  told_notes_ = setup.notes;
  return setup;
}

Setup Capture::dry_run() {
  survey(false);
  Setup setup = plan();
  while (!engine_->passes_dry_run()) setup = plan();
  if (!why_not_cheaper_.empty()) settings_.tell({why_not_cheaper_});
  return setup;
}

void Capture::set_up() {
  const Question& question = settings_.question;
  if (transport_.is_local() && question.unwinds_programs() && kernel_.sources->knows_architecture())
    c_library_.emplace(transport_.files(*agent_), kernel_.sources->architecture(), searched_tasks_);
  if (const auto reason = question.unwinds_programs() ? why_debuginfod_is_unusable() : std::nullopt)
    settings_.tell(*reason);
  const wire::Spawn command{question.command, settings_.command_prints_to_stderr, settings_.user, has_fixed_addresses_};
  const Agent::Ticket spawn = question.command.empty() ? 0 : agent_->post(command);
  survey(true);
  if (!question.command.empty()) {
    session_.spawned_command = agent_->reply_to<wire::Spawned>(spawn).pid;
    session_.command = traced_ids_of(*agent_, {session_.spawned_command}, false).front();
  }
  while (!try_apply()) {
    const auto undone = agent_->call<wire::Undone>(wire::Undo{});
    if (!undone.left.empty()) throw Error(undone.left.front(), "run `zond clean`");
  }
  describe_trace();
  if (auto library = c_library_ ? c_library_->wait() : nullptr) sites_.findings.binaries.push_back(std::move(library));
}

// False if another plan is worth a try.
bool Capture::try_apply() {
  const Setup setup = plan();
  needs_undo_ = true;
  const Agent::Ticket applying = agent_->post(wire::Apply{setup.steps});
  if (const auto& remote = agent_->remote_reader(); remote && !trace_queries().empty())
    remote->ask_ahead(trace_queries());
  const std::vector<wire::StepFailure> failures = agent_->reply_to<wire::Applied>(applying).failures;
  for (const wire::StepFailure& failure : failures) {
    if (failure.index >= setup.steps.size()) throw Error("zond-agent reported a step that does not exist");
  }
  if (!engine_->accept(failures)) return false;
  leave_measured_cpus(setup, failures);
  return true;
}

// A local zond goes where its agent went.
void Capture::leave_measured_cpus(const Setup& setup, const std::vector<wire::StepFailure>& failures) const {
  for (size_t i = 0; i < setup.steps.size(); ++i) {
    if (setup.steps[i].apply.op != Action::Op::avoid_cpus) continue;
    const bool agent_stays = std::ranges::any_of(failures, [&](auto& one) { return one.index == i; });
    if (agent_stays || (transport_.is_local() && try_avoid_cpus(settings_.question.scope.cpus) != 0))
      settings_.tell({"zond's cpuset has only CPUs that are measured, so its own work is among the results"});
  }
}

bool Capture::needs_tracepoint(std::string_view name) const {
  const auto* latency = settings_.question.as<LatencyQuestion>();
  return latency != nullptr && latency->kind.needs(name);
}

std::vector<wire::FileQuery> Capture::trace_queries() const {
  std::vector<wire::FileQuery> queries = engine_->queries();
  if (queries.empty()) return queries;
  queries.push_back(TaskTracker::snapshot_query());
  if (needs_tracepoint("block:block_rq_issue")) queries.push_back({"/proc/diskstats"});
  if (needs_tracepoint(kAnySyscallTracepoint)) queries.push_back(process_widths_query());
  return queries;
}

void Capture::describe_trace() {
  const std::string& program_symbols = sites_.findings.program_symbols;
  info_.symbols =
      program_symbols.empty() ? kernel_.symbols : KernelSymbols(std::string(kernel_.symbols.text()) + program_symbols);
  info_.spans = settings_.question.spans;
  info_.machine = kernel_.machine;
  info_.release = kernel_.release;
  info_.cpu_count = kernel_.possible_cpus.empty() ? 0 : kernel_.possible_cpus.back() + 1;
  const std::vector<wire::FileQuery> queries = trace_queries();
  Files files = queries.empty() ? Files() : agent_->read(queries);
  if (files.has("/proc/diskstats")) info_.attachments.push_back({kDiskNamesAttachment, files.take("/proc/diskstats")});
  if (!queries.empty() && needs_tracepoint(kAnySyscallTracepoint))
    info_.attachments.push_back({kProcessWidthsAttachment, list_process_widths(*agent_, files)});
  if (!queries.empty()) TaskTracker::add_snapshot(*agent_, files, info_.tasks);
  readout_ = engine_->describe(files, info_);
  std::ranges::move(callee_events(sites_.callees, session_.name), std::back_inserter(info_.probes));
  for (const ResolvedProbe& resolved : sites_.probes) {
    const bool is_below = resolved.functions && resolved.functions->is_below_programs;
    if (settings_.question.needs().callees() && !is_below && (resolved.functions || !resolved.graph_roots.empty()))
      info_.graph_roots.push_back(resolved.probe.where);
  }
  if (queries.empty()) return;
  if (settings_.question.unwinds_programs()) add_user_stack_format(info_);
  if (const Activity activity = settings_.question.needs().activity) describe_activity(activity, info_, readout_);
  if (!kernel_.symbols.has_addresses() && !kernel_.symbols.all().empty())
    settings_.tell({"kernel.kptr_restrict hides the kernel's addresses, so callers and stacks have no names"});
}

CaptureOutcome Capture::run(EventSink& sink, uint64_t duration_ns) {
  const bool is_first = !std::exchange(has_run_, true);
  LiveStream stream(*this, *agent_, is_first, sink);
  if (is_first && is_interrupted()) throw Interrupted();
  if (const auto& remote = agent_->remote_reader()) remote->end_set_up();
  agent_->set_patience(Agent::Patience::to_the_end);
  return stream.run(duration_ns);
}

std::optional<CaptureOutcome> Capture::rescue_ring(EventSink& sink) {
  const bool has_undone = agent_->hang_up();
  if (has_undone) return std::nullopt;
  try {
    Agent rescuer(transport_, settings_.command_line, Agent::Patience::to_the_end);
    return LiveStream(*this, rescuer, false, sink).take_what_is_left();
  } catch (const Error& error) {
    settings_.tell({"a new agent could not read the ring: " + std::string(error.what())});
    return std::nullopt;
  }
}

int Capture::tear_down() {
  using How = wire::CommandEnded::How;
  const auto ended = agent_->call<wire::CommandEnded>(wire::EndCommand{});
  for (const std::string& left : agent_->call<wire::Undone>(wire::Undo{}).left)
    settings_.tell({left + ". `zond clean` tries again"});
  needs_undo_ = false;
  if (ended.how == How::still_running) {
    settings_.tell(
        {"the command (pid " + std::to_string(session_.spawned_command) + ") got SIGTERM, and is still running"});
  }
  return ended.how == How::by_itself ? ended.status : 0;
}

}  // namespace zond
