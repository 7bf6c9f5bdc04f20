#include "analysis/calls/call_tree_builder.h"

namespace zond {

CallNesting::Function& CallTreeBuilder::new_function(const Event& event, uint64_t address) {
  const HitSite* root = sites_.find(event).site;
  const KernelSymbol* symbol = info_.symbols.find(address);
  Function& function = add_function(root != nullptr ? root->name : function_name(info_.symbols, address),
                                    std::string(symbol != nullptr ? symbol->module : ""));
  function.root = root;
  if (root != nullptr) function.condition = root->condition.get();
  // These are entered before the kernel has marked the context as an interrupt's, or on its way out.
  for (const std::string_view name :
       {"irq_enter_rcu", "irq_enter", "handle_domain_irq", "generic_handle_arch_irq", "irqentry_exit_cond_resched",
        "raw_irqentry_exit_cond_resched", "preempt_schedule_irq", "__hrtimer_rearm_deferred"}) {
    if (function.name == name) function.starts_interrupt = true;
  }
  return function;
}

void CallTreeBuilder::on_event(const Event& event) {
  const EventKind kind = event.format->kind;
  if (kind != EventKind::graph_entry && kind != EventKind::graph_exit) return CallNesting::on_event(event);
  ++record_count_;
  const TracerFields& fields = sites_.tracer_fields();
  const uint64_t address = fields.address_of(event);
  Function& function = *by_address_.get(address, [&] { return &new_function(event, address); });
  if (kind == EventKind::graph_entry) return enter(function, event);

  End end;
  if (!info_.graph_hides_sleep) end.duration_ns = fields.duration_of(event);
  if (fields.return_value != nullptr && fields.return_value->is_in(event.data))
    end.result = result_of(fields.return_value->integer(event.data));
  leave(function, event, end);
}

}  // namespace zond
