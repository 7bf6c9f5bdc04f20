#include "plan/syscall_probes.h"

#include <fmt/core.h>

#include "base/glob.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "decode/event_format.h"
#include "plan/kernel_values.h"
#include "probe/condition.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

constexpr std::string_view kEntryFolder = "events/syscalls/sys_enter_";

bool is_one_of(std::string_view word, std::string_view words) { return includes(split_words(words), word); }

std::vector<SyscallParameter> parameters_in(std::string_view format) {
  std::vector<SyscallParameter> parameters;
  for (const Field& field : parse_fields(format, {})) {
    const bool is_own = !field.name.starts_with("common_") && !field.name.starts_with("__");
    if (is_own) parameters.push_back({field.name, field.type});
  }
  return parameters;
}

// A tracepoint gives every argument as an unsigned word, and its C type only as text.
ValueStyle style_of_parameter(const SyscallParameter& parameter, uint32_t word_size) {
  std::string_view type = parameter.type;
  take_prefix(type, "const ");
  ValueStyle style{.kind = ValueStyle::Kind::integer, .bits = 8 * word_size};
  if (contains(type, "*") || is_one_of(type, "cap_user_header_t cap_user_data_t") ||
      (type == "unsigned long" &&
       (contains(parameter.name, "addr") || is_one_of(parameter.name, "start brk newsp tls")))) {
    style.kind = ValueStyle::Kind::pointer;
    return style;
  }
  const bool is_int =
      is_one_of(type, "int pid_t clockid_t key_t mqd_t timer_t key_serial_t __s32 rwf_t") || parameter.name == "fd";
  if (is_int || type == "unsigned int" || type.starts_with("enum ") ||
      is_one_of(type, "unsigned u32 __u32 uid_t gid_t qid_t"))
    style.bits = 32;
  if (is_one_of(type, "umode_t old_uid_t old_gid_t")) style.bits = 16;
  if (is_one_of(type, "loff_t u64 __u64")) style.bits = 64;
  style.is_signed = is_int || is_one_of(type, "long off_t loff_t ssize_t");
  style.is_hex = is_flags_name(parameter.name) || is_one_of(parameter.name, "prot cmd");
  return style;
}

bool is_text_parameter(const Syscall& call, const SyscallParameter& parameter) {
  if (parameter.type == "const char *") return !is_buffer_name(parameter.name);
  return parameter.type == "char *" &&
         (parameter.name == "filename" || call.name == "mount" || call.name.starts_with("umount"));
}

// The values of one system call. They are read from its tracepoint where that has them all, else by a kprobe.
class SyscallValues {
 public:
  SyscallValues(const Syscall& call, Sources& sources)
      : call_(call), sources_(sources), architecture_(sources.architecture()) {
    const auto offsets = architecture_.syscall_argument_offsets;
    const std::string registers = architecture_.fetch_register(architecture_.argument_registers[0]);
    ArgumentPlacer placer(architecture_);
    for (const SyscallParameter& parameter : call.parameters) {
      const ValueStyle& style = styles_.emplace_back(style_of_parameter(parameter, architecture_.word_size));
      const size_t index = locations_.size();
      locations_.push_back(index < offsets.size() ? Location::memory(registers, offsets[index])
                                                  : placer.next_integer(style.bits / 8));
    }
  }

  bool needs_kprobe() const { return needs_kprobe_; }
  bool has(std::string_view name) const { return index_of(name) < call_.parameters.size(); }

  void add(ProbeSite& site, const Value& value) {
    const size_t index = index_of(root_of(value.expression));
    if (index == call_.parameters.size()) throw no_such_argument(root_of(value.expression));
    const SyscallParameter& parameter = call_.parameters[index];
    const bool is_whole = value.expression == parameter.name;
    const std::string type =
        value.type.empty() && is_whole && is_text_parameter(call_, parameter) ? "ustring" : value.type;
    const Fetch fetch = !is_whole ? follow(index, value)
                        : type.ends_with(']')
                            ? Fetch{locations_[index].pointee().fetch(), type, {}, {locations_[index].fetch()}}
                            : fetch_as(locations_[index], styles_[index], type);
    const bool is_number =
        fetch.style.kind == ValueStyle::Kind::integer || fetch.style.kind == ValueStyle::Kind::pointer;
    // On a 32-bit kernel the tracepoint splits a 64-bit argument, and so misplaces those after it.
    needs_kprobe_ |= !is_whole || !is_number ||
                     std::any_of(styles_.begin(), styles_.end(),
                                 [&](const ValueStyle& style) { return style.bits > 8 * architecture_.word_size; });
    add_fetch(site.at_entry, value.name, fetch, value.typed);
    tracepoint_fields_.push_back(parameter.name);
  }

  // In the kernel's own syntax, where $arg1 would be the registers that the call's function is given.
  void add_fetched(ProbeSite& site, Value value) {
    for (size_t at = 0; (at = value.expression.find("$arg")) != std::string::npos;) {
      const size_t end = std::min(value.expression.find_first_not_of("0123456789", at + 4), value.expression.size());
      const std::string word = value.expression.substr(at, end - at);
      const size_t index = parse_number<size_t>(word.substr(4)).value_or(0) - 1;
      if (index >= call_.parameters.size()) throw no_such_argument(word);
      if (word == value.expression)
        return add(site, {value.name, call_.parameters[index].name, value.type, value.typed});
      value.expression.replace(at, word.size(), locations_[index].fetch());
    }
    needs_kprobe_ = true;
    site.at_entry.push_back({value.name, value.expression + (value.type.empty() ? "" : ":" + value.type), value.typed});
  }

  void add_all(ProbeSite& site) {
    for (const SyscallParameter& parameter : call_.parameters)
      add(site, {parameter.name, parameter.name, "", parameter.name});
  }

  void use_tracepoint(ProbeSite& site) const {
    site.entry_tracepoint = "sys_enter_" + call_.kernel_name;
    for (size_t i = 0; i < site.at_entry.size(); ++i) site.at_entry[i].value->field = tracepoint_fields_[i];
  }

 private:
  size_t index_of(std::string_view name) const {
    const auto& all = call_.parameters;
    return std::find_if(all.begin(), all.end(), [&](const SyscallParameter& one) { return one.name == name; }) -
           all.begin();
  }

  Error no_such_argument(std::string_view name) const {
    std::vector<std::string> names;
    for (const SyscallParameter& parameter : call_.parameters) names.push_back(parameter.name);
    return Error(fmt::format("the system call {} has no argument '{}'", call_.name, name),
                 "its arguments: " + (names.empty() ? "none" : join(names, ", ")));
  }

  // Into a struct in the program's memory, such as `how->flags`.
  Fetch follow(size_t index, const Value& value) const {
    const SyscallParameter& parameter = call_.parameters[index];
    const std::vector<std::string_view> words = split_words(parameter.type);
    const auto keyword =
        std::find_if(words.begin(), words.end(), [](auto word) { return word == "struct" || word == "union"; });
    if (words.end() - keyword != 3)
      throw Error(fmt::format("'{}' is {}, not a pointer to a struct", parameter.name, parameter.type));
    const Btf* btf = sources_.btf("");
    if (btf == nullptr)
      throw Error(fmt::format("this kernel has no BTF (CONFIG_DEBUG_INFO_BTF), so the fields of {} are not known",
                              parameter.type));
    const SourceScope scope{
        .function = call_.name,
        .architecture = &architecture_,
        .parameters = {{parameter.name, btf->find_record(keyword[1]), locations_[index].pointee()}}};
    Fetch fetch = resolve_value(scope, value.expression, value.type);
    fetch.guards.insert(fetch.guards.begin(), locations_[index].fetch());
    return fetch;
  }

  const Syscall& call_;
  Sources& sources_;
  const Architecture& architecture_;
  std::vector<ValueStyle> styles_;
  std::vector<Location> locations_;
  std::vector<std::string> tracepoint_fields_;
  bool needs_kprobe_ = false;
};

Fetch syscall_result(const Syscall& call, const Architecture& architecture, const std::string& type) {
  const bool is_address = is_one_of(call.name, "mmap mmap2 mremap brk shmat");
  return fetch_as(Location::computed("$retval"),
                  {.kind = ValueStyle::Kind::integer,
                   .bits = 8 * architecture.word_size,
                   .is_signed = true,
                   .is_hex = is_address,
                   .may_be_error = true},
                  type);
}

bool is_taken(const Selection& selection, const std::string& tracepoint) {
  return std::any_of(selection.static_events.begin(), selection.static_events.end(),
                     [&](const StaticEvent& taken) { return taken.event.event == tracepoint; });
}

void select_syscall(const Request& request, const Kernel& kernel, const Probe& probe, const Syscall& call,
                    bool is_exact, Selection& selection) {
  const Architecture& architecture = kernel.sources->architecture();
  const bool returns = !is_one_of(call.name, "exit exit_group rt_sigreturn sigreturn");
  ProbeSite site{.name = is_exact ? probe.where : "syscall:" + call.name,
                 .place = std::string(architecture.syscall_prefix) + call.kernel_name,
                 .is_function_start = returns,
                 .is_optional = !is_exact,
                 .is_one_hit = true};
  SyscallValues values(call, *kernel.sources);
  const bool shows_values = request.question == Request::Question::trace;
  const auto is_result = [](const Value& value) { return value.expression == "$retval"; };
  if (shows_values && std::all_of(probe.values.begin(), probe.values.end(), is_result)) values.add_all(site);
  Value result{"ret"};
  for (const Value& value : probe.values) {
    if (is_result(value)) {
      result = value;
    } else if (value.expression == "$args" || value.expression == "$arg*") {
      values.add_all(site);
    } else if (value.is_fetch()) {
      values.add_fetched(site, value);
    } else {
      values.add(site, value);
    }
  }
  for (const std::string& field : implied_fields({.condition = both_conditions(probe.condition, request.filter)})) {
    const auto is_named = [&](const FetchArgument& argument) { return argument.shown_name() == field; };
    if (values.has(field) && std::none_of(site.at_entry.begin(), site.at_entry.end(), is_named))
      values.add(site, {field, field, "", field});
  }
  for (const SyscallParameter& parameter : call.parameters) site.other_fields.push_back(parameter.name);
  if (returns) add_fetch(site.at_exit, result.name, syscall_result(call, architecture, result.type), result.typed);

  // An event has one meaning in a capture, so a second probe of the same call gets kprobes of its own.
  if (!values.needs_kprobe() && !is_taken(selection, "sys_enter_" + call.kernel_name)) values.use_tracepoint(site);
  if (returns && !is_taken(selection, "sys_exit_" + call.kernel_name) &&
      !site.at_exit.back().definition.ends_with("string")) {
    site.exit_tracepoint = "sys_exit_" + call.kernel_name;
    site.at_exit.back().value->field = "ret";
  }
  if (site.entry_tracepoint.empty() && !kernel.has_kprobes()) {
    throw Error(fmt::format("the text in '{}' needs a kprobe, and this kernel was built without CONFIG_KPROBE_EVENTS",
                            probe.typed),
                "name only arguments that are numbers");
  }
  rescue_paths(kernel, site, selection);
  add_site(request, probe, site, selection);
}

}  // namespace

std::vector<Syscall> find_syscalls(const Sources& sources, const std::string& pattern) {
  const Architecture& architecture = sources.architecture();
  const Glob glob(pattern);
  NearMatches near(pattern);
  std::vector<Syscall> wanted;
  const std::vector<SyscallName> table = architecture.syscall_names();
  for (const SyscallName& entry : table) {
    near.consider(entry.name);
    if (glob.matches(entry.name) || pattern == entry.kernel_name || parse_number(pattern) == entry.number) {
      wanted.push_back({std::string(entry.name), std::string(entry.kernel_name)});
    }
  }
  // A kernel may have calls that are newer than the table.
  const Files offered = sources.ask_agent({{std::string(kEntryFolder) + "*", wire::FileQuery::Kind::exists}});
  if (offered.matching("*").empty()) {
    throw Error("this kernel has no events for system calls: it was built without CONFIG_FTRACE_SYSCALLS",
                fmt::format("their functions can still be probed, as in {}read", architecture.syscall_prefix));
  }
  for (const std::string& path : offered.matching(std::string(kEntryFolder) + pattern)) {
    const std::string name = path.substr(kEntryFolder.size());
    const auto is_it = [&](const SyscallName& entry) { return entry.kernel_name == name || entry.name == name; };
    if (std::none_of(table.begin(), table.end(), is_it)) wanted.push_back({name, name});
  }

  std::vector<wire::FileQuery> queries;
  const auto format_path = [](const Syscall& call) {
    return fmt::format("{}{}/format", kEntryFolder, call.kernel_name);
  };
  queries.reserve(wanted.size());
  for (const Syscall& call : wanted) queries.push_back({format_path(call)});
  const Files formats = sources.ask_agent(queries);
  std::vector<Syscall> found;
  for (Syscall& call : wanted) {
    if (!formats.has(format_path(call))) continue;
    call.parameters = parameters_in(formats.content(format_path(call)));
    found.push_back(call);
  }
  if (!found.empty()) return found;
  if (!wanted.empty())
    throw Error(fmt::format("this kernel has no event for the system call {}", wanted.front().name),
                "it is newer than the kernel, or was not built in");
  const std::string question = near.question();
  throw Error(fmt::format("no system call of {} matches '{}'", architecture.name, pattern),
              question + (question.empty() ? "" : "  ") + "`zond list 'syscall:*'` shows them all");
}

void select_syscalls(const Request& request, const Kernel& kernel, const Probe& probe, const std::string& pattern,
                     Selection& selection) {
  if (probe.offset) throw UsageError("bad probe: a system call takes no offset");
  const bool is_exact = !is_glob(pattern);
  const std::vector<Syscall> calls = find_syscalls(*kernel.sources, pattern);
  select_each(probe, calls.size(), "system call", selection,
              [&](size_t index) { select_syscall(request, kernel, probe, calls[index], is_exact, selection); });
}

}  // namespace zond
