// `why`: every function that can fail has a session, which sends a graph's records while its task is in a probed call.
#include "decode/result_probe.h"
#include "engine/bpf/code/task.h"
#include "engine/bpf/code/values.h"
#include "engine/bpf/jobs/job.h"
#include "engine/engine.h"
#include "resolve/kernel/kernel.h"

namespace zond::bpf {
namespace {

constexpr uint64_t kBytesForEachAwaitedReturn = 128;
constexpr uint64_t kTopBit = uint64_t{1} << 63;

ProbedSite graph_site(const Architecture& architecture, uint32_t number) {
  const Operand caller = architecture.link_register ? architecture.fetch_register(*architecture.link_register)
                                                    : Operand{Operand::Base::stack_slot};
  ProbedSite site{
      .number = number,
      .hook = {.kind = Hook::Kind::session,
               .arguments = {{kGraphCallerField, caller}, {kResultAtEntryField, Operand::result()}}},
      .exit_hooks = {{.kind = Hook::Kind::session, .at_return = true, .arguments = {{"retval", Operand::result()}}}}};
  site.first = record_of({.system = "ftrace", .event = "funcgraph_entry"},
                         {{"func"}, {kGraphCallerField}, {kResultAtEntryField}}, kFirstFormatId + 2 * number);
  site.exit = record_of({.system = "ftrace", .event = "funcgraph_exit"},
                        {{"func"}, {"calltime"}, {"rettime"}, {"retval"}}, kFirstFormatId + 2 * number + 1);
  return site;
}

// A link's cookie is the function's address, without its top bit for a root.
void load_cookie(Program& program) {
  program.move(r1, kContext);
  program.call(Helper::cookie);
}

void send_record(Program& program, const ProbedSite& site, bool is_exit) {
  const Record& record = is_exit ? *site.exit : site.first;
  const Address at = is_exit ? kMessage + site.exit_offset() : kFirstRecord;
  program.with_workspace(site.message_size(), [&] {
    program.zero(kMessage, site.message_size());
    program.store(kBeginning + offsetof(Beginning, site), site.number, 4);
    load_cookie(program);
    program.set_bits(r0, kTopBit);
    program.store(at + record.format.find("func")->offset, r0);
    fetch_record(program, is_exit ? site.exit_hooks.front() : site.hook, record, at);
    program.call(Helper::time);
    program.store(kNow, r0);
    program.send(Map::ring, is_exit ? Message::exit : Message::first, site.message_size());
  });
}

// The outermost root marks its task, and notes in its session that it has done so.
void write_graph_program(Program& program, const ProbedSite& site) {
  const Label at_return = program.label();
  const Label is_inside = program.label();
  const Label send_entry = program.label();
  const Label unwanted = program.label();
  load_task_ids(program);
  program.jump_if_session_returns(at_return);
  program.load(r0, kTid, 4);
  jump_if_bit(program, state::kMarked, true, is_inside);
  program.require_switched_on(unwanted);
  require_task_in_scope(program, Own::never_counts, unwanted);
  load_cookie(program);
  program.jump_if(r0, Is::less, 0, unwanted);
  program.call(Helper::cpu);
  require_cpu_in_scope(program, unwanted);
  program.load(r0, kTid, 4);
  set_bit(program, state::kMarked, true);
  program.point_to_session_word();
  program.store({r0}, 1);
  program.jump(send_entry);
  program.place(is_inside);
  program.point_to_session_word();
  program.store({r0}, 0);
  program.place(send_entry);
  send_record(program, site, false);
  program.return_with(0);

  program.place(at_return);
  send_record(program, site, true);
  program.point_to_session_word();
  program.load(r0, {r0});
  program.jump_if(r0, Is::equal, 0, unwanted);
  program.load(r0, kTid, 4);
  set_bit(program, state::kMarked, false);
  program.place(unwanted);
  program.return_with(1);
}

std::set<uint64_t> roots_of(const Planning& planning, Job& job) {
  std::set<uint64_t> roots;
  for (const ResolvedProbe& resolved : planning.sites.probes) {
    const Probe& probe = resolved.probe;
    if (!resolved.functions) continue;
    if (contains(probe.where, "_module") && planning.environment.question.engine != EngineChoice::bpf)
      throw EngineCannot("it would keep modules from being unloaded");
    for (const KernelSymbol* symbol : resolved.functions->matches.symbols) {
      if (may_serve_programs(symbol->name))
        throw EngineCannot("its programs may themselves call " + std::string(symbol->name));
      roots.insert(symbol->address);
    }
    if (resolved.functions->matches.traceable.empty())
      throw EngineCannot("'" + probe.where + "' has no hook for tracing");
    job.probes.push_back({.system = "ftrace", .event = "funcgraph_entry", .name = probe.where, .typed = probe.typed});
  }
  return roots;
}

}  // namespace

void plan_failing_calls(const Planning& planning, Job& job) {
  const KernelFacts& facts = planning.environment.kernel;
  const Kernel& kernel = facts.kernel;
  if (!facts.features.has_kprobe_session)
    throw EngineCannot("this kernel has no kprobe.session (CONFIG_FPROBE, Linux 6.10)");
  if (!kernel.symbols.has_addresses()) throw EngineCannot("the kernel hides its addresses (kernel.kptr_restrict)");
  Sites tests = planning.sites;
  std::erase_if(tests.probes, [](const ResolvedProbe& resolved) { return resolved.functions.has_value(); });
  job.notes = planning.sites.findings.notes;
  if (!tests.probes.empty()) {
    plan_probes({tests, planning.setbacks, planning.trapping_processes, planning.environment, planning.loader},
                ProbedSite::Output::events, job);
  }
  const std::set<uint64_t> roots = roots_of(planning, job);
  std::vector<uint64_t> callees;
  for (const KernelSymbol* symbol : find_kernel_functions(kernel, Probe::parse("*")).symbols) {
    if (!roots.contains(symbol->address) && can_return_error(kernel, symbol->name, symbol->module) != false &&
        !may_serve_programs(symbol->name))
      callees.push_back(symbol->address);
  }
  if (facts.has_return_pool() &&
      2 * callees.size() * kernel.possible_cpus.size() * kBytesForEachAwaitedReturn > kernel.available_memory / 8)
    throw EngineCannot("this kernel would take too much memory for the returns of all functions");

  const ProbedSite& site = job.sites.emplace_back(graph_site(facts.architecture, job.sites.size()));
  wire::BpfLink link{.kind = wire::BpfLink::Kind::kprobe_multi, .places = callees, .cookies = callees};
  for (const uint64_t root : roots) {
    link.places.push_back(root);
    link.cookies.push_back(root & ~kTopBit);
  }
  planning.loader.load(site.hook, "takes the probed calls, and those within them",
                       [&](Program& program) { write_graph_program(program, site); });
  planning.loader.attach(link, "to " + count_of(link.places.size(), "function") + ", by kprobe.session");
  job.functions = roots.size();
  job.tasks.clears_marks = true;
  job.tasks.marks_exits = false;
}

}  // namespace zond::bpf
