#include "engine/bpf/read/stacks.h"

#include "symbols/kernel/proc_stack.h"

namespace zond::bpf {
namespace {

bool leads_to_program(const KernelSymbol& symbol) {
  const std::string_view name = symbol.name;
  return symbol.module == "bpf" || name.starts_with("bpf_trace_run") || name.starts_with("__bpf_trace_") ||
         name.starts_with("perf_trace_") || name.starts_with("do_perf_trace_") || name.starts_with("__traceiter_");
}

std::vector<uint64_t> without_bpf(const std::vector<uint64_t>& taken, const ProbedSite& site,
                                  const KernelSymbols& symbols) {
  std::vector<uint64_t> frames;
  const KernelSymbol* previous = nullptr;
  bool is_after_gap = false;
  for (const uint64_t address : taken) {
    const KernelSymbol* symbol = symbols.find(address);
    const bool is_ours = symbol == nullptr || !symbol->is_code() || symbol->module == "bpf" ||
                         (frames.empty() && leads_to_program(*symbol));
    // A function with a trampoline is on the stack twice, since the trampoline calls it.
    if (!is_ours && !(is_after_gap && symbol == previous)) frames.push_back(address);
    is_after_gap = is_ours;
    if (!is_ours) previous = symbol;
  }
  if (site.function == 0) return frames;
  const KernelSymbol* function = symbols.find(site.function);
  if (frames.empty() || symbols.find(frames.front()) != function) frames.insert(frames.begin(), site.function);
  return frames;
}

}  // namespace

std::vector<uint64_t> frames_in(ByteView words, const ProbedSite& site, const KernelSymbols& symbols) {
  std::vector<uint64_t> taken;
  for (size_t at = 0; at + kWord <= words.size() && word_at(words, at) != 0; at += kWord)
    taken.push_back(word_at(words, at));
  return without_bpf(taken, site, symbols);
}

std::vector<uint64_t> frames_in_text(std::string_view text, const ProbedSite& site, const KernelSymbols& symbols) {
  const KernelSymbol* function = symbols.find(site.function);
  std::vector<uint64_t> taken;
  const std::vector<uint64_t> listed = parse_proc_stacks({text}, symbols).front();
  for (const uint64_t address : listed) {
    if (!taken.empty() || function == nullptr || symbols.find(address) == function) taken.push_back(address);
  }
  return taken.empty() ? taken : without_bpf(taken, site, symbols);
}

}  // namespace zond::bpf
