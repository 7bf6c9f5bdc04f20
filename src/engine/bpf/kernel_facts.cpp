#include "engine/bpf/kernel_facts.h"

#include <fmt/format.h>

#include "base/strings.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

const Btf& required_btf(const Kernel& kernel) {
  if (!kernel.bpf.why_unusable.empty()) throw EngineCannot(kernel.bpf.why_unusable);
  if (!kernel.sources->knows_architecture() || kernel.sources->architecture().word_size != 8)
    throw EngineCannot("zond makes programs only for x86-64 and arm64");
  const Btf* btf = kernel.sources->btf("");
  if (btf == nullptr) throw EngineCannot("this kernel has no BTF (CONFIG_DEBUG_INFO_BTF)");
  return *btf;
}

}  // namespace

KernelFacts::KernelFacts(const Kernel& kernel)
    : kernel(kernel), features(kernel.bpf), btf(required_btf(kernel)), architecture(kernel.sources->architecture()) {
  stops_recursion = has_member("bpf_prog", "active");
  if (!is_x86) {
    preempt_offset = offset_of("task_struct", "thread_info.preempt_count");
    return;
  }
  preempt_variable = btf.id_of("__preempt_count", Btf::Kind::variable);
  if (preempt_variable != 0) return;
  preempt_variable = btf.id_of("pcpu_hot", Btf::Kind::variable);
  if (preempt_variable != 0) preempt_offset = offset_of("pcpu_hot", "preempt_count");
}

int32_t KernelFacts::offset_of(std::string_view record, std::string_view path) const {
  if (const auto offset = structs_.find(record, path)) return *offset;
  throw EngineCannot(fmt::format("this kernel's struct {} has no {}", record, path));
}

uint32_t KernelFacts::function_id(std::string_view name) const {
  if (const uint32_t id = btf.id_of(name, Btf::Kind::function)) return id;
  throw EngineCannot(fmt::format("this kernel has no {}", name));
}

std::optional<int32_t> KernelFacts::offset_of_register(std::string_view name) const {
  const auto number = architecture.find_register(name);
  if (number && !is_x86) return *number * 8;
  return number || name == architecture.program_counter ? structs_.find("pt_regs", name) : std::nullopt;
}

bool KernelFacts::preempts_trampolines() const {
  const std::string_view chosen = kernel.files.text(kPreemptionPath);
  const std::string_view version = kernel.files.text(kVersionPath);
  return contains(version, " PREEMPT_RT ") || contains(version, " PREEMPT ") ||
         (chosen.empty() ? contains(kernel.files.text(kCommandLinePath), "preempt=full") : contains(chosen, "(full)"));
}

}  // namespace zond::bpf
