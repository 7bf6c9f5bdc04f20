#include "decode/print/print_format.h"
#include "engine/survey.h"
#include "engine/tracefs/read/reading.h"
#include "engine/tracefs/state.h"
#include "resolve/kernel/kernel.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

constexpr std::string_view kBtfFolder = "/sys/kernel/btf/";

// The names that print formats leave without a value, by tracepoint or by module.
using UnresolvedNames = std::map<std::string, std::set<std::string>>;

// "p:kprobes/myprobe vfs_read" and "s:synthetic/latency u64 ns" give "kprobes/myprobe" and "synthetic/latency".
std::set<std::string_view> dynamic_events_in(const Files& files) {
  std::set<std::string_view> events;
  for (const char* list : {"dynamic_events", "kprobe_events", "uprobe_events"}) {
    for (std::string_view line : files.entries(list)) {
      take_until(line, ':');
      events.insert(line.substr(0, line.find_first_of(" \t")));
    }
  }
  return events;
}

// They are in the commonest formats, and are not worth fetching megabytes of BTF to find that they are no constants.
bool is_kernel_variable(std::string_view name) {
  return name == "jiffies" || name == "vmemmap_base" || name == "memstart_addr" || name == "mem_map" ||
         name == "vmemmap";
}

UnresolvedNames unresolved_names_of(const TraceInfo& info) {
  UnresolvedNames names;
  for (const ProbeEvent& probe : info.probes) {
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    if (format == nullptr || format->kind != EventKind::tracepoint || format->system == "syscalls") continue;
    const PrintFormat compiled(*format, info);
    for (const std::string& name : compiled.unresolved_names()) {
      if (!is_kernel_variable(name)) names[format->name].insert(name);
    }
  }
  return names;
}

// The kernel itself is "vmlinux".
UnresolvedNames by_module(const UnresolvedNames& unresolved, const KernelSymbols& symbols) {
  if (unresolved.empty()) return {};
  std::map<std::string_view, std::string_view> modules;
  for (const KernelSymbol& symbol : symbols.all()) {
    std::string_view name = symbol.name;
    if (!symbol.module.empty() && take_prefix(name, "__traceiter_")) modules[name] = symbol.module;
  }
  UnresolvedNames names;
  for (const auto& [tracepoint, wanted] : unresolved) {
    const auto module = modules.find(tracepoint);
    names[std::string(module == modules.end() ? "vmlinux" : module->second)].insert(wanted.begin(), wanted.end());
  }
  return names;
}

void resolve_enumerators(const UnresolvedNames& names, const Files& files, TraceInfo& info) {
  const Btf kernel(files.content(std::string(kBtfFolder) + "vmlinux"));
  std::set<std::string> ambiguous;
  for (const auto& [module, wanted] : names) {
    const std::string path = std::string(kBtfFolder) + module;
    std::optional<Btf> own;
    if (module != "vmlinux" && files.has(path)) own.emplace(files.content(path), &kernel);
    for (const std::string& name : wanted) {
      std::optional<int64_t> value = own ? own->find_enumerator(name) : std::nullopt;
      if (!value) value = kernel.find_enumerator(name);
      if (value && info.constants.emplace(name, *value).first->second != *value) ambiguous.insert(name);
    }
  }
  for (const std::string& name : ambiguous) info.constants.erase(name);
}

}  // namespace

void survey_tracepoints(Agent& agent, Kernel& kernel, const std::vector<std::string>& wheres) {
  const Files lists = agent.read({{"available_events"}, {"dynamic_events"}, {"kprobe_events"}, {"uprobe_events"}});
  const std::set<std::string_view> dynamic = dynamic_events_in(lists);
  kernel.tracepoints.clear();
  for (std::string_view line : lists.entries("available_events")) {
    Tracepoint& tracepoint = kernel.tracepoints.emplace_back(Tracepoint{std::string(take_until(line, ':'))});
    tracepoint.name = line;
    tracepoint.is_dynamic = !dynamic.empty() && dynamic.contains(tracepoint.system + "/" + tracepoint.name);
  }

  std::map<std::string, size_t> wanted;  // by path
  for (const std::string& where : wheres) {
    for (const Tracepoint* found : find_tracepoints(kernel, where))
      wanted[format_path(found->system + "/" + found->name)] = found - kernel.tracepoints.data();
  }
  if (wanted.empty()) return;
  const Files formats = agent.read(each_of(wanted, [](const auto& known) { return wire::FileQuery{known.first}; }));
  for (const auto& [path, index] : wanted) {
    kernel.tracepoints[index].format = formats.content(path);
    std::vector<Field>& fields = kernel.tracepoints[index].fields = parse_fields(formats.content(path), {});
    std::erase_if(fields, [](const Field& field) { return field.name.starts_with("common_"); });
  }
}

void survey_what_formats_name(Agent& agent, Kernel& kernel, const Question& question, TraceInfo& info) {
  const UnresolvedNames unresolved = unresolved_names_of(info);
  survey_postponed_symbols(agent, kernel, question, info, !unresolved.empty());
  const UnresolvedNames names = by_module(unresolved, info.symbols);
  if (names.empty()) return;
  std::vector<wire::FileQuery> queries;
  if (!names.contains("vmlinux")) queries.push_back({std::string(kBtfFolder) + "vmlinux"});
  for (const auto& [module, wanted] : names) queries.push_back({std::string(kBtfFolder) + module});
  const Files files = agent.read(queries);
  if (!files.has(std::string(kBtfFolder) + "vmlinux")) return;
  try {
    resolve_enumerators(names, files, info);
  } catch (const Error&) {
    // BTF that cannot be read is like none: the names print as `?`.
  }
}

}  // namespace zond
