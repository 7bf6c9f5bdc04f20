#include "analysis/calls/paired_call_trees.h"

namespace zond {
namespace {

Call::State state_at(const Hit& exit) {
  if (!exit.unfinished) return exit.is_recorded ? Call::State::returned : Call::State::cut;
  if (exit.unfinished == Unfinished::unwound) return Call::State::unwound;
  return exit.unfinished == Unfinished::exited ? Call::State::exited : Call::State::running;
}

}  // namespace

const PairedCallTrees::Callee& PairedCallTrees::callee_of(const HitSite& site) {
  if (site.index >= callees_.size()) callees_.resize(site.index + 1);
  Callee& callee = callees_[site.index];
  if (callee.function != nullptr) return callee;
  callee.function = &nesting_.add_function(site.name, "");
  callee.function->root = &site;
  for (const ProbeEvent& probe : info_.probes) {
    if (site.exit_format != nullptr && probe.role == ProbeEvent::Role::exit && probe.call == site.probe->call)
      callee.result = NamedValue::find("ret", *site.exit_format, &probe);
  }
  return callee;
}

void PairedCallTrees::on_hit(const Hit& hit) {
  if (hit.phase == Hit::Phase::entry) return nesting_.enter(*callee_of(*hit.site).function, *hit.event);
  if (hit.entry == nullptr) return;

  const Callee& callee = callee_of(*hit.site);
  if (hit.site->is_decided_at_exit()) nesting_.enter(*callee.function, *hit.entry);
  CallNesting::End end{.state = state_at(hit), .duration_ns = hit.duration_ns, .began_ns = hit.entry->ts_ns};
  if (hit.is_recorded && callee.result && callee.result->is_number()) {
    if (const auto number = callee.result->number(hit.event->data)) end.result = result_of(*number);
  }
  // A coroutine may return on another thread, and an exec may change a thread's id.
  Event exit = *hit.event;
  exit.tid = hit.entry->tid;
  nesting_.leave(*callee.function, exit, end);
  if (++exits_ % 16384 == 0) nesting_.forget_tasks_outside_calls();
}

}  // namespace zond
