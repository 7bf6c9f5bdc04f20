#pragma once

#include "symbols/kernel/kernel_symbols.h"
#include "target/files.h"
#include "target/sources.h"

namespace zond {

constexpr const char* kKallsymsPath = "/proc/kallsyms";
constexpr const char* kOnlineCpusPath = "/sys/devices/system/cpu/online";
constexpr const char* kPresentCpusPath = "/sys/devices/system/cpu/present";
constexpr const char* kVersionPath = "/proc/version";
constexpr const char* kCommandLinePath = "/proc/cmdline";
constexpr const char* kPreemptionPath = "/sys/kernel/debug/sched/preempt";

// A function that has ftrace's hook, as the kernel lists it.
struct TraceableFunction {
  std::string_view name;
  std::string_view module;
  std::string_view line;
  uint32_t number = 0;  // from 1
};

struct Tracepoint {
  std::string system;
  std::string name;
  bool is_dynamic = false;    // somebody's probe or synthetic event
  std::vector<Field> fields;  // read only for those that the question names
  std::string format;         // the text that they are from
};

inline std::string describe(const wire::OtherCapture& capture) {
  return "pid " + std::to_string(capture.pid) + ": " + capture.label;
}

struct BpfFeatures {
  std::string why_unusable = "it was not tried";
  bool has_typed_task = false;
  bool has_compare_and_swap = false;
  bool has_kprobe_session = false;
  bool has_uprobe_multi = false;
};

// What the target's kernel offers, and the state it is in. engine/survey.h fills it in.
struct Kernel {
  std::string machine;
  std::string release;
  std::vector<uint32_t> possible_cpus;
  std::vector<uint32_t> online_cpus;
  uint64_t available_memory = 0;
  Files files;  // the small ones that tell engines what is built in, and who uses it
  BpfFeatures bpf;
  std::vector<wire::OtherCapture> other_captures;
  KernelSymbols symbols;
  std::vector<Tracepoint> tracepoints;
  std::vector<TraceableFunction> functions;
  std::shared_ptr<const std::string> function_list;  // what `functions` points into
  std::shared_ptr<Sources> sources;  // for what only some probes need; null where there is no target to ask

  void load_functions(std::string list);
};

}  // namespace zond
