#include <fmt/core.h>
#include <fmt/format.h>

#include "base/glob.h"
#include "base/near_matches.h"
#include "probe/condition.h"
#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"
#include "resolve/site_values.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

constexpr std::string_view kEntryPrefix = "sys_enter_";

bool is_one_of(std::string_view word, std::string_view words) { return includes(split_words(words), word); }

std::vector<SyscallParameter> parameters_in(const std::vector<Field>& fields) {
  std::vector<SyscallParameter> parameters;
  for (const Field& field : fields) {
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

// The values of one system call.
class SyscallValues {
 public:
  SyscallValues(const Syscall& call, Sources& sources)
      : call_(call), sources_(sources), architecture_(sources.architecture()) {
    const auto offsets = architecture_.syscall_argument_offsets;
    const Operand registers = architecture_.fetch_register(architecture_.argument_registers[0]);
    ArgumentPlacer placer(architecture_);
    for (const SyscallParameter& parameter : call.parameters) {
      const ValueStyle& style = styles_.emplace_back(style_of_parameter(parameter, architecture_.word_size));
      const size_t index = locations_.size();
      locations_.push_back(index < offsets.size() ? Location::memory(registers, offsets[index])
                                                  : placer.next_integer(style.bits / 8));
    }
  }

  const std::map<std::string, std::string>& event_fields() const { return event_fields_; }
  const std::vector<Location>& locations() const { return locations_; }

  uint32_t word_size() const { return architecture_.word_size; }
  Operand operand_of(std::string_view name) const { return has(name) ? locations_[index_of(name)].fetch() : Operand(); }

  bool has(std::string_view name) const { return index_of(name) < call_.parameters.size(); }

  void add(Site& site, const Value& value) {
    const size_t index = index_of(root_of(value.expression));
    if (index == call_.parameters.size()) throw no_such_argument(root_of(value.expression));
    const SyscallParameter& parameter = call_.parameters[index];
    const bool is_whole = value.expression == parameter.name;
    const std::string type =
        value.type.empty() && is_whole && is_text_parameter(call_, parameter) ? "ustring" : value.type;
    const Fetch fetch = !is_whole ? follow(index, value)
                        : type.ends_with(']') && !ValueType::of(type)
                            ? Fetch{locations_[index].pointee().fetch(), type, {}, {locations_[index].fetch()}}
                            : fetch_as(locations_[index], styles_[index], type, architecture_.word_size);
    const bool is_number =
        fetch.style.kind == ValueStyle::Kind::integer || fetch.style.kind == ValueStyle::Kind::pointer;
    // On a 32-bit kernel the tracepoint splits a 64-bit argument, and so misplaces those after it.
    const auto is_split = [&](const ValueStyle& style) { return style.bits > 8 * architecture_.word_size; };
    add_fetch(site.at_entry, value.name, fetch, value.typed);
    if (is_whole && is_number && std::ranges::none_of(styles_, is_split))
      event_fields_[site.at_entry.back().name] = parameter.name;
  }

  // The kernel's own $arg1 would be the registers that the call's function is given.
  void add_operand(Site& site, const Value& value) {
    Operand operand = Operand::parse(value.expression);
    if (operand.base == Operand::Base::other && contains(operand.name, "$arg")) throw no_such_argument(operand.name);
    if (operand.base == Operand::Base::argument) {
      const size_t index = operand.number - 1;
      if (index >= call_.parameters.size()) throw no_such_argument(fmt::format("$arg{}", operand.number));
      if (operand.loads.empty()) return add(site, {value.name, call_.parameters[index].name, value.type, value.typed});
      operand = operand.based_on(locations_[index].fetch());
    }
    site.at_entry.push_back({value.name, operand, value.type, value.typed});
  }

  // But for those whose names the probe's own values have taken.
  void add_all(Site& site, const Probe& probe) {
    for (const SyscallParameter& parameter : call_.parameters) {
      if (!includes(each_of(probe.values, &Value::name), parameter.name))
        add(site, {parameter.name, parameter.name, "", parameter.name});
    }
  }

 private:
  size_t index_of(std::string_view name) const {
    const auto& all = call_.parameters;
    return std::ranges::find_if(all, [&](const SyscallParameter& one) { return one.name == name; }) - all.begin();
  }

  Error no_such_argument(std::string_view name) const {
    auto names = each_of(call_.parameters, &SyscallParameter::name);
    return Error(fmt::format("the system call {} has no argument '{}'", call_.name, name),
                 "its arguments: " + (names.empty() ? "none" : join(names, ", ")));
  }

  // Into the program's memory, as `how->flags` and `argv[1]` go.
  Fetch follow(size_t index, const Value& value) const {
    const SyscallParameter& parameter = call_.parameters[index];
    const Operand pointer = locations_[index].fetch();
    std::string_view rest = std::string_view(value.expression).substr(parameter.name.size());
    const auto element = take_prefix(rest, "[") ? parse_number<uint32_t>(take_until(rest, ']')) : std::nullopt;
    if (element && rest.empty() && contains(parameter.type, "char") && std::ranges::count(parameter.type, '*') == 2) {
      const uint32_t word = architecture_.word_size;
      Fetch fetch = fetch_as(Location::memory(pointer, int64_t{*element} * word),
                             {.kind = ValueStyle::Kind::pointer, .bits = 8 * word},
                             value.type.empty() ? "ustring" : value.type, word);
      fetch.guards.insert(fetch.guards.begin(), pointer);
      return fetch;
    }
    const std::vector<std::string_view> words = split_words(parameter.type);
    const auto keyword = std::ranges::find_if(words, [](auto word) { return word == "struct" || word == "union"; });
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
    return resolve_behind(scope, pointer, value.expression, value.type);
  }

  const Syscall& call_;
  Sources& sources_;
  const Architecture& architecture_;
  std::vector<ValueStyle> styles_;
  std::vector<Location> locations_;
  std::map<std::string, std::string> event_fields_;
};

// Returns how many of an exec's arguments it takes to fill in the site's.
uint32_t mark_exec_arguments(Site& site, const SyscallValues& values) {
  constexpr uint32_t kOfInterpreter = 2;
  const Operand argv = values.operand_of("argv");
  uint32_t count = 0;
  for (FetchArgument& argument : site.at_entry) {
    if (argv.empty() || !argument.value || argument.value->style.kind != ValueStyle::Kind::text ||
        argument.operand.loads.size() <= argv.loads.size() ||
        !std::equal(argv.loads.begin(), argv.loads.end(), argument.operand.loads.begin()) ||
        argument.operand.name != argv.name)
      continue;
    ValueForm& form = argument.value->form;
    form.argv_index = argument.operand.loads[argv.loads.size()].offset / values.word_size();
    count =
        std::max<uint32_t>(count, form.parts.empty() ? *form.argv_index + 1 : form.parts.size() / 2 + kOfInterpreter);
  }
  return std::min(count, ValueType::kMostStrings);
}

Fetch syscall_result(const Syscall& call, const Architecture& architecture, const std::string& type) {
  const bool is_address = is_one_of(call.name, "mmap mmap2 mremap brk shmat");
  return fetch_as(Location::computed(Operand::result()),
                  {.kind = ValueStyle::Kind::integer,
                   .bits = 8 * architecture.word_size,
                   .is_signed = true,
                   .is_hex = is_address,
                   .may_be_error = true},
                  type, architecture.word_size);
}

void resolve_syscall(const Resolving& resolving, const Syscall& call, bool is_exact) {
  const auto& [question, kernel, probe, findings, resolved] = resolving;
  const Architecture& architecture = kernel.sources->architecture();
  const bool returns = !is_one_of(call.name, "exit exit_group rt_sigreturn sigreturn");
  Site site{.name = is_exact ? probe.where : "syscall:" + call.name,
            .is_function_start = returns,
            .is_one_hit = true,
            .is_optional = !is_exact};

  SyscallValues values(call, *kernel.sources);
  const bool shows_values = question.needs().values();
  const auto is_result = [](const Value& value) { return value.expression == "$retval"; };
  if (shows_values && std::ranges::all_of(probe.values, is_result)) values.add_all(site, probe);
  Value result{"ret"};
  for (const Value& value : probe.values) {
    if (is_result(value)) {
      result = value;
    } else if (value.expression == "$args" || value.expression == "$arg*") {
      values.add_all(site, probe);
    } else if (value.is_fetch()) {
      values.add_operand(site, value);
    } else {
      values.add(site, value);
    }
  }
  for (const std::string& field : implied_fields({.condition = both_conditions(probe.condition, question.filter)})) {
    const auto is_named = [&](const FetchArgument& argument) { return argument.shown_name() == field; };
    if (values.has(field) && std::ranges::none_of(site.at_entry, is_named)) values.add(site, {field, field, "", field});
  }
  for (const SyscallParameter& parameter : call.parameters) site.other_fields.push_back(parameter.name);
  if (returns) add_fetch(site.at_exit, result.name, syscall_result(call, architecture, result.type), result.typed);

  site.place = SystemCall{call.kernel_name,
                          {std::string(architecture.syscall_prefix) + call.kernel_name},
                          call.number,
                          values.event_fields()};
  mark_paths(site);
  if (question.decodes) add_syscall_decodings(call, values.locations(), architecture.word_size, site);
  if (const uint32_t count = mark_exec_arguments(site, values); count > 0 && resolved.exec_arguments.empty())
    resolved.exec_arguments = exec_arguments(kernel, count);
  add_site(resolving, site);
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
    if (glob.matches(entry.name) || pattern == entry.kernel_name || parse_number(pattern) == entry.number)
      wanted.push_back({std::string(entry.name), std::string(entry.kernel_name), entry.number});
  }
  // A kernel may have calls that are newer than the table.
  const std::vector<std::string> offered = sources.tracepoints().names("syscalls", kEntryPrefix);
  if (offered.empty()) {
    throw Error("this kernel has no events for system calls: it was built without CONFIG_FTRACE_SYSCALLS",
                fmt::format("their functions can still be probed, as in {}read", architecture.syscall_prefix));
  }
  for (const std::string& name : offered) {
    if (!glob.matches(name)) continue;
    const auto is_it = [&](const SyscallName& entry) { return entry.kernel_name == name || entry.name == name; };
    if (std::ranges::none_of(table, is_it)) wanted.push_back({name, name});
  }

  auto events = each_of(wanted, [](const Syscall& call) { return std::string(kEntryPrefix) + call.kernel_name; });
  const auto fields = sources.tracepoints().fields("syscalls", events);
  std::vector<Syscall> found;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (const auto& own = fields[i])
      found.push_back({wanted[i].name, wanted[i].kernel_name, wanted[i].number, parameters_in(*own)});
  }
  if (!found.empty()) return found;
  if (!wanted.empty())
    throw Error(fmt::format("this kernel has no event for the system call {}", wanted.front().name),
                "it is newer than the kernel, or was not built in");
  throw Error(fmt::format("no system call of {} matches '{}'", architecture.name, pattern),
              near.question("`zond list 'syscall:*'` shows them all"));
}

void resolve_syscalls(const Resolving& resolving, const std::string& pattern) {
  if (resolving.probe.offset) throw UsageError("bad probe: a system call takes no offset");
  const std::vector<Syscall> calls = find_syscalls(*resolving.kernel.sources, pattern);
  for_each_match(resolving.probe, calls.size(), "system call", resolving.findings,
                 [&](size_t index) { resolve_syscall(resolving, calls[index], !is_glob(pattern)); });
}

}  // namespace zond
