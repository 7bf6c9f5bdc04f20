#include "capture/parameter_finder.h"

#include "resolve/kernel/values.h"

namespace zond {

ParameterFinder::ParameterFinder(TraceInfo& info, const Kernel& kernel, EventSink& next)
    : EventStage(next),
      info_(info),
      kernel_(kernel),
      entry_(info.formats.find("ftrace", "funcgraph_entry")),
      function_(entry_ != nullptr ? entry_->find("func") : nullptr),
      arguments_(entry_ != nullptr ? entry_->find(kGraphArgumentsField) : nullptr) {}

void ParameterFinder::on_event(const Event& event) {
  if (event.format == entry_ && !graph_arguments_in(arguments_, event).empty()) {
    const uint64_t address = function_->integer(event.data);
    seen_.get(address, [&] { return add_parameters(address), true; });
  }
  next_.on_event(event);
}

// A compiler's clone may take other arguments than its source does, so it has none that are known.
void ParameterFinder::add_parameters(uint64_t address) {
  const KernelSymbol* symbol = info_.symbols.find(address);
  if (symbol == nullptr || kernel_.sources->btf("") == nullptr) return;
  const auto prototype =
      contains(symbol->name, ".") ? std::nullopt : kernel_prototype(*kernel_.sources, symbol->name, symbol->module);
  std::vector<GraphParameter> parameters;
  for (const Member& parameter : prototype.value_or(Prototype()).parameters) {
    const TypeInfo type = parameter.type.underlying().info();
    const bool is_pointer = type.kind == TypeKind::pointer;
    // One that takes two registers would shift the rest.
    if (parameters.size() == kMostGraphArguments || (!is_pointer && type.size > info_.layout.long_size)) break;
    const uint64_t size = is_pointer || type.size == 0 ? info_.layout.long_size : std::bit_ceil(type.size);
    const char style = is_pointer || type.kind == TypeKind::record ? 'x' : type.is_signed ? 's' : 'u';
    parameters.push_back({std::string(parameter.name), static_cast<uint32_t>(8 * size), style});
  }
  info_.attachments.push_back(as_attachment(symbol->name, parameters));
}

}  // namespace zond
