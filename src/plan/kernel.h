#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "decode/event_format.h"
#include "plan/files.h"
#include "plan/sources.h"
#include "symbols/kernel/kernel_symbols.h"
#include "wire/messages.h"

namespace zond {

constexpr const char* kKallsymsPath = "/proc/kallsyms";
constexpr const char* kFunctionListPath = "available_filter_functions";

// A line of available_filter_functions.
struct TraceableFunction {
  std::string_view name;
  std::string_view module;
  std::string_view line;
  uint32_t number = 0;  // from 1
};

// A line of available_events.
struct Tracepoint {
  std::string system;
  std::string name;
  bool is_dynamic = false;    // somebody's probe or synthetic event
  std::vector<Field> fields;  // read only for those that the request names
};

// What the target's kernel offers, and the state it is in: all that planning looks at.
struct Kernel {
  std::string machine;
  std::string release;
  Files files;  // those of state_queries()
  std::vector<wire::OtherCapture> other_captures;
  KernelSymbols symbols;
  std::vector<Tracepoint> tracepoints;
  std::vector<TraceableFunction> functions;
  std::shared_ptr<const std::string> function_list;  // what `functions` points into
  std::shared_ptr<Sources> sources;  // for what only some probes need; null where there is no target to ask

  // The small files that tell what is built in, and who uses it.
  static std::vector<wire::FileQuery> state_queries();

  // From the two large files, which are needed only for probes of kernel functions.
  void load_symbols(Files& answers);
  void load_functions(std::string list);

  bool has_tracer(std::string_view name) const;
  bool has_kprobes() const { return files.has("kprobe_events"); }
  bool has_profiler() const { return files.has("function_profile_enabled"); }
  bool has_graph_in_instances() const;

  // The top level's, which a new instance inherits.
  bool option_is_on(std::string_view name) const;

  std::string_view top_level_clock() const;
  bool top_level_counts_nanoseconds() const;

  // Every CPU that may have a buffer, and those that are running.
  std::vector<uint32_t> possible_cpus() const;
  std::vector<uint32_t> online_cpus() const;

  uint64_t available_memory() const;
};

}  // namespace zond
