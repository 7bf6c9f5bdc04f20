#include "target/capture.h"

#include <unistd.h>

#include <set>

#include "base/cpu_affinity.h"
#include "base/interruption.h"
#include "base/strings.h"
#include "decode/attachments.h"
#include "decode/syscall_width.h"
#include "plan/event_steps.h"
#include "plan/probe_kind.h"
#include "plan/sharing.h"
#include "plan/step_failure.h"
#include "plan/watchpoints.h"
#include "symbols/elf/binary_finder.h"
#include "target/live_stream.h"
#include "target/process_widths.h"
#include "target/remote/remote_reader.h"
#include "target/survey.h"
#include "target/task_tracker.h"
#include "target/tracepoint_survey.h"
#include "target/user_stacks.h"

namespace zond {
namespace {

// Of a cgroup's processes, for the binaries that probes name.
constexpr ptrdiff_t kMostSearchedMembers = 32;

std::string format_path(std::string_view event) { return "events/" + std::string(event) + "/format"; }

std::string status_path(Tid task) { return "/proc/" + std::to_string(task) + "/status"; }

}  // namespace

Capture::Capture(Transport& transport, CaptureSettings settings)
    : transport_(transport),
      settings_(std::move(settings)),
      agent_(std::make_unique<Agent>(transport, settings_.command_line)) {
  require_tracing(*agent_, settings_.command_line);
  session_ = {.name = agent_->welcome().session, .own_tasks = {agent_->welcome().pid}};
  for (const Tid task : agent_->surroundings().link_tasks) session_.own_tasks.push_back(task);
  if (transport.is_local()) session_.own_tasks.push_back(::getpid());
  session_.own_tasks = traced_ids_of(*agent_, session_.own_tasks, false);
  check_scope();

  const Scope& scope = settings_.request.scope;
  traced_request_ = settings_.request;
  traced_request_.scope.processes = traced_ids_of(*agent_, scope.processes, true);
  traced_request_.scope.threads = traced_ids_of(*agent_, scope.threads, true);
  std::vector<Tid> tasks = scope.processes;
  tasks.insert(tasks.end(), scope.threads.begin(), scope.threads.end());
  files_ = transport.files(*agent_);
  if (!scope.cgroup.empty()) {
    const std::vector<Tid> members = cgroup_.emplace(*files_, scope.cgroup).processes();
    if (tasks.empty())
      tasks.assign(members.begin(), members.begin() + std::min<ptrdiff_t>(std::ssize(members), kMostSearchedMembers));
  }
  searched_tasks_ = tasks;
  attach_sources(files_, *agent_, kernel_, tasks, settings_.request.kernel_debug_files);
  prepare_for_programs();
}

// What must be settled before the command is spawned, and takes a look at the target's files.
void Capture::prepare_for_programs() {
  Request& request = settings_.request;
  if (!settings_.command.arguments.empty()) {
    session_.command_name = settings_.command.arguments.front();
    settings_.command.has_fixed_addresses = watches_movable_variable(request, *kernel_.sources);
  }
  if (!request.histogram || !(request.histogram->uses("caller") || request.histogram->uses("stack"))) return;
  for (const Probe& probe : request.probes) {
    if (ProbeKind::of(probe, kernel_.sources.get()).is_in_user_code())
      traced_request_.user_stack = request.user_stack = true;
  }
}

Capture::~Capture() {
  const bool was_killed = !agent_->hang_up();
  if (was_killed && needs_undo_) sweep_after_lost_agent();
}

void Capture::sweep_after_lost_agent() noexcept {
  try {
    Agent sweeper(transport_, settings_.command_line, Agent::Patience::to_the_end);
    for (const std::string& left : sweeper.call<wire::Locked>(wire::Lock{}).left) settings_.note(left);
  } catch (const std::exception& error) {
    settings_.note("could not undo the set-up (" + std::string(error.what()) + "): run `zond clean`");
  }
}

void Capture::check_scope() {
  Scope& scope = settings_.request.scope;
  std::vector<wire::FileQuery> queries;
  for (const Tid task : scope.processes) queries.push_back({status_path(task)});
  for (const Tid task : scope.threads) queries.push_back({status_path(task)});
  if (queries.empty()) return;

  const Files files = agent_->read(queries);
  for (const Tid thread : scope.threads) {
    if (!files.has(status_path(thread))) throw Error("no thread has the id " + std::to_string(thread));
  }
  for (Tid& process : scope.processes) {
    const auto group = parse_number<Tid>(value_after(files.text(status_path(process)), "Tgid:"));
    if (!group) throw Error("no process has the id " + std::to_string(process));
    if (*group != process) {
      settings_.note(std::to_string(process) + " is a thread: following its whole process, " + std::to_string(*group) +
                     ". -t follows one thread");
    }
    process = *group;
  }
}

void Capture::survey_names() {
  const std::vector<Probe> probes = settings_.request.all_probes();
  std::vector<std::string> wheres;
  wheres.reserve(probes.size());
  for (const Probe& probe : probes) wheres.push_back(probe.where);
  survey_tracepoints(*agent_, kernel_, wheres);
  // Over a link the symbols come from the cache, and asking later would cost a round trip.
  symbol_need_ = symbols_needed_by(settings_.request, kernel_, transport_.is_local() && !settings_.is_saved);
  survey_for_planning(*agent_, kernel_, settings_.request, symbol_need_);
}

// Each binary by itself, so that one which seems to be missing does not hide the need for the next.
void Capture::survey_with_binaries() {
  attach_sources(files_, *agent_, kernel_, searched_tasks_, settings_.request.kernel_debug_files);
  survey_names();
  for (const Probe& probe : settings_.request.all_probes()) {
    const ProbeKind kind = ProbeKind::of(probe, kernel_.sources.get());
    if (kind.is_in_user_code()) kernel_.sources->binaries().find(kind.owner);
  }
}

void Capture::survey(bool sweep) {
  RemoteReader* remote = agent_->remote_reader().get();
  remote != nullptr ? remote->ask_ahead([this] { survey_with_binaries(); }) : survey_names();
  const wire::Locked locked = survey_state(*agent_, kernel_, sweep);
  if (settings_.request.tracer == "blk") {
    const Files devices = agent_->read({{"/sys/block/*/trace/enable"}, {"/sys/block/*/size"}});
    for (const std::string& path : devices.matching("*")) kernel_.files.set(path, devices.content(path));
  }
  for (const wire::OtherCapture& swept : locked.swept) {
    settings_.note("removed what an earlier zond left (" + describe(swept) + ")");
  }
  if (remote == nullptr) return;
  remote->run_until_fetched([this] {
    survey_with_binaries();
    make_plan(settings_.request, kernel_, session_);
  });
}

const Plan& Capture::dry_run() {
  survey(false);
  plan_ = make_plan(settings_.request, kernel_, session_);
  for (const std::string& note : plan_.selection.notes) settings_.note(note);
  return plan_;
}

void Capture::set_up() {
  if (transport_.is_local() && settings_.request.user_stack && kernel_.sources->knows_architecture())
    c_library_.emplace(transport_.files(*agent_), kernel_.sources->architecture(), searched_tasks_);
  const bool has_command = !settings_.command.arguments.empty();
  const Agent::Ticket spawn = has_command ? agent_->post(settings_.command) : 0;
  survey(true);
  if (has_command) {
    session_.spawned_command = command_ = agent_->reply_to<wire::Spawned>(spawn).pid;
    session_.command = traced_ids_of(*agent_, {command_}, false).front();
  }
  while (!try_apply()) {
    const auto undone = agent_->call<wire::Undone>(wire::Undo{});
    if (!undone.left.empty()) throw Error(undone.left.front(), "run `zond clean`");
  }
  describe_trace();
  if (auto library = c_library_ ? c_library_->wait() : nullptr) plan_.selection.binaries.push_back(std::move(library));
}

// False if another plan is worth a try.
bool Capture::try_apply() {
  const std::vector<std::string> noted = plan_.selection.notes;
  plan_ = make_plan(settings_.request, kernel_, session_, setbacks_);
  for (const std::string& note : plan_.selection.notes) {
    if (!includes(noted, note)) settings_.note(note);
  }

  wire::Apply apply;
  for (const PlannedStep& planned : plan_.steps) apply.steps.push_back(planned.step);
  needs_undo_ = true;
  const Agent::Ticket applying = agent_->post(apply);
  if (const auto& remote = agent_->remote_reader(); remote && !plan_.buffers.empty()) {
    remote->ask_ahead(trace_queries());
    remote->ask_ahead({wire::FileQuery{"printk_formats"}});
  }
  const std::vector<wire::StepFailure> failures = agent_->reply_to<wire::Applied>(applying).failures;
  for (const wire::StepFailure& failure : failures) {
    if (failure.index >= plan_.steps.size()) throw Error("zond-agent reported a step that does not exist");
    if (plan_.steps[failure.index].step.is_optional) continue;
    if (learn_from_failure(plan_, failure, setbacks_)) return false;
    throw explain_failure(plan_, failure);
  }
  drop_refused_probes(failures);
  leave_measured_cpus(failures);
  return true;
}

// A local zond goes where its agent went.
void Capture::leave_measured_cpus(const std::vector<wire::StepFailure>& failures) const {
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    if (plan_.steps[i].step.apply.op != Action::Op::avoid_cpus) continue;
    const bool agent_stays = std::any_of(failures.begin(), failures.end(), [&](auto& one) { return one.index == i; });
    if (agent_stays || (transport_.is_local() && try_avoid_cpus(settings_.request.scope.cpus) != 0))
      settings_.note("zond's cpuset has only CPUs that are measured, so its own work is among the results");
  }
}

void Capture::drop_refused_probes(const std::vector<wire::StepFailure>& failures) {
  auto& probes = plan_.selection.dynamic_probes;
  std::set<uint32_t> refused_calls;
  std::vector<const wire::StepFailure*> refusals;
  for (const wire::StepFailure& failure : failures) {
    const PlannedStep& planned = plan_.steps[failure.index];
    if (planned.purpose != PlannedStep::Purpose::probe) continue;
    if (probes[planned.probe].event.role == ProbeEvent::Role::context) continue;  // Its values then show as unknown.
    if (refused_calls.insert(probes[planned.probe].event.call).second) refusals.push_back(&failure);
  }
  const auto is_refused = [&](const DynamicProbe& probe) { return refused_calls.contains(probe.event.call); };
  const auto probe_of = [&](const wire::StepFailure* failure) { return probes[plan_.steps[failure->index].probe]; };
  for (const wire::StepFailure* refusal : refusals) {
    const std::string typed = probe_of(refusal).event.typed;
    const auto survives = [&](const DynamicProbe& probe) { return probe.event.typed == typed && !is_refused(probe); };
    if (std::none_of(probes.begin(), probes.end(), survives)) throw explain_failure(plan_, *refusal);
  }
  if (refusals.empty()) return;
  settings_.note("skipped " + count_of(refusals.size(), "function") + " that the kernel refused to probe, such as " +
                 probe_of(refusals.front()).event.name);
  std::erase_if(probes, is_refused);
  std::erase_if(plan_.selection.static_events, [&](const StaticEvent& known) {
    return known.event.role == ProbeEvent::Role::exit && refused_calls.contains(known.event.call);
  });
}

std::vector<wire::FileQuery> Capture::trace_queries() const {
  std::set<std::string> formats = {format_path("ftrace/*")};
  for (const char* event : kTaskEvents) formats.insert(format_path(event));
  for (const ProbeEvent& event : plan_.events()) formats.insert(format_path(event.system + "/" + event.event));
  if (cgroup_) formats.insert(format_path(kCgroupEvent));
  for (const DynamicProbe& probe : plan_.selection.dynamic_probes) {
    if (settings_.request.user_stack) formats.insert(format_path(session_.name + "/" + sampled_event_of(probe)));
  }
  std::vector<wire::FileQuery> queries = {TaskTracker::snapshot_query()};
  for (const std::string& path : formats) queries.push_back({path});
  if (includes(settings_.request.tracepoints, "block:block_rq_issue")) queries.push_back({"/proc/diskstats"});
  if (includes(settings_.request.tracepoints, kAnySyscallTracepoint)) queries.push_back(process_widths_query());
  for (const PlannedBuffer& buffer : plan_.buffers) queries.push_back({buffer.directory + "events/header_page"});
  return queries;
}

void Capture::describe_trace() {
  info_.probes = plan_.events();
  info_.symbols = kernel_.symbols;
  if (!plan_.selection.program_symbols.empty())
    info_.symbols = KernelSymbols(std::string(kernel_.symbols.text()) + plan_.selection.program_symbols);
  info_.machine = kernel_.machine;
  info_.release = kernel_.release;
  info_.clock = plan_.clock;
  info_.cpu_count = kernel_.possible_cpus().empty() ? 0 : kernel_.possible_cpus().back() + 1;
  info_.graph_hides_sleep = kernel_.files.text("options/sleep-time") == "0";
  if (settings_.request.question == Request::Question::graph) {
    for (const ProbeEvent& event : plan_.selection.function_events) info_.graph_roots.push_back(event.name);
  }
  if (plan_.buffers.empty()) return;

  const Files files = agent_->read(trace_queries());
  if (files.has("/proc/diskstats"))
    info_.attachments.push_back({kDiskNamesAttachment, files.content("/proc/diskstats")});
  if (includes(settings_.request.tracepoints, kAnySyscallTracepoint))
    info_.attachments.push_back({kProcessWidthsAttachment, list_process_widths(*agent_, files)});

  for (const PlannedBuffer& buffer : plan_.buffers) {
    layouts_.push_back(
        PageLayout::parse(files.text(buffer.directory + "events/header_page"), agent_->welcome().big_endian));
  }
  info_.layout = layouts_.back();
  for (const std::string& path : files.matching(format_path("*"))) {
    info_.formats.add(EventFormat::parse(split(path, '/')[1], files.content(path), info_.layout));
  }
  if (settings_.request.user_stack) add_user_stack_format(info_);
  TaskTracker::add_snapshot(*agent_, files, info_.tasks);
  const UnresolvedNames unresolved = unresolved_names_of(info_);
  // Only the symbols say in which module's BTF to look for a name.
  if (symbol_need_ == SymbolNeed::when_printed && (!unresolved.empty() || may_print_symbols(info_))) {
    survey_kallsyms(*agent_, kernel_);
    info_.symbols = kernel_.symbols;
  }
  if (!kernel_.symbols.has_addresses() && !kernel_.symbols.all().empty()) {
    settings_.note("kernel.kptr_restrict hides the kernel's addresses, so callers and stacks have no names");
  }
  survey_print_formats(*agent_, unresolved, info_);
}

CaptureOutcome Capture::run(EventSink& sink, uint64_t duration_ns) {
  const bool is_first = !std::exchange(has_run_, true);
  LiveStream stream(
      {*agent_, settings_, session_, plan_, kernel_, info_, layouts_, cgroup_ ? &*cgroup_ : nullptr, command_},
      is_first, sink);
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
    return LiveStream({rescuer, settings_, session_, plan_, kernel_, info_, layouts_, nullptr, 0}, false, sink)
        .take_what_is_left();
  } catch (const Error& error) {
    settings_.note("a new agent could not read the ring: " + std::string(error.what()));
    return std::nullopt;
  }
}

int Capture::tear_down() {
  using How = wire::CommandEnded::How;
  const auto ended = agent_->call<wire::CommandEnded>(wire::EndCommand{});
  for (const std::string& left : agent_->call<wire::Undone>(wire::Undo{}).left) {
    settings_.note(left + ". `zond clean` tries again");
  }
  needs_undo_ = false;
  if (ended.how == How::still_running) {
    settings_.note("the command (pid " + std::to_string(command_) + ") got SIGTERM, and is still running");
  }
  return ended.how == How::by_itself ? ended.status : 0;
}

}  // namespace zond
