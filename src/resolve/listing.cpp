#include "resolve/listing.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/glob.h"
#include "resolve/kernel/kernel.h"
#include "resolve/kernel/values.h"
#include "resolve/user/user.h"
#include "symbols/elf/function_search.h"

namespace zond {
namespace {

void set_prototype(ListedProbe& listed, const Prototype& prototype, std::string_view name) {
  listed.prototype = prototype.declare(name);
  listed.fields.emplace();
  for (const Member& parameter : prototype.parameters)
    listed.fields->push_back({std::string(parameter.name), parameter.type.declare()});
  if (prototype.result.underlying().info().kind != TypeKind::none)
    listed.fields->push_back({"ret", prototype.result.declare()});
}

std::string as_typed(const std::string& name) { return contains(name, " ") ? '"' + name + '"' : name; }

std::vector<ListedProbe> list_syscalls(const Sources& sources, const std::string& pattern, bool with_fields) {
  std::vector<ListedProbe> all;
  for (const Syscall& call : find_syscalls(sources, pattern.empty() ? "*" : pattern)) {
    ListedProbe& listed = all.emplace_back(ListedProbe{"syscall:" + call.name, "syscall"});
    if (!with_fields) continue;
    listed.fields.emplace();
    for (const SyscallParameter& parameter : call.parameters)
      listed.fields->push_back({parameter.name, parameter.type});
    listed.fields->push_back({"ret", "long"});
  }
  return all;
}

std::vector<ListedProbe> list_usdt(const Binary& binary, const ProbeKind& kind, bool with_fields) {
  std::vector<ListedProbe> all;
  for (const UsdtSite& site : find_usdt_sites(binary, kind.name)) {
    ListedProbe& listed = all.emplace_back(
        ListedProbe{fmt::format("usdt:{}:{}:{}", as_typed(kind.owner), site.provider, site.name), "usdt"});
    if (!with_fields) continue;
    listed.fields.emplace();
    for (const std::string& operand : site.operands) {
      const ValueStyle style =
          parse_usdt_operand(operand, binary.architecture(), [](auto) { return Location(); }).style;
      const char letter = style.kind == ValueStyle::Kind::floating ? 'f' : style.is_signed ? 's' : 'u';
      listed.fields->push_back(
          {fmt::format("arg{}", listed.fields->size() + 1), fmt::format("{}{}", letter, style.bits)});
    }
  }
  return all;
}

// Those that a probe there can read.
std::vector<ListedField> variables_at(const Binary& binary, const SourceLine& line) {
  const CodePlace place = binary.debug_info()->places_of_line(line.file, line.line).front();
  const ElfSymbol* function = binary.function_at(place.address);
  SourceScope scope = binary.scope_at(
      place, function != nullptr && function->address == place.address && place.instance == place.function);
  scope.parameters.insert(scope.parameters.end(), scope.locals.begin(), scope.locals.end());
  std::vector<ListedField> fields;
  for (const Variable& variable : scope.parameters) {
    if (variable.location.is_known()) fields.push_back({variable.name, variable.type.declare()});
  }
  return fields;
}

// `FILE:*`, `FILE:LINE` or `FUNCTION:*`.
std::vector<ListedProbe> list_lines(const Binary& binary, const std::string& prefix, const std::string& pattern,
                                    bool with_fields) {
  const DebugInfo& debug = binary.require_debug_info("a list of lines");
  const std::string owner = pattern.substr(0, pattern.rfind(':'));
  const Glob numbers(pattern.substr(owner.size() + 1));
  std::vector<SourceLine> lines = contains(owner, ".") ? debug.lines_in(owner) : std::vector<SourceLine>();
  for (const FoundFunction& function : lines.empty() ? find_functions(binary, owner) : std::vector<FoundFunction>()) {
    for (const ElfSymbol& body : function.bodies) {
      for (SourceLine& line : debug.lines_between(body.address, body.address + body.size))
        lines.push_back(std::move(line));
    }
  }
  std::vector<ListedProbe> all;
  for (const SourceLine& line : lines) {
    if (!numbers.matches(std::to_string(line.line))) continue;
    all.push_back(
        {.probe = fmt::format("{}:{}:{}", prefix, as_typed(line.file), line.line), .kind = "line", .line = line.line});
    if (with_fields) all.back().fields = variables_at(binary, line);
  }
  if (all.empty())
    throw Error(fmt::format("no line with code in {} matches '{}'", binary.name(), pattern),
                "FILE:* and FUNCTION:* list them");
  return all;
}

std::vector<ListedProbe> list_user_functions(const Binary& binary, const ProbeKind& kind, bool with_fields) {
  const std::string pattern = kind.name.empty() ? "*" : kind.name;
  const DebugInfo* debug = with_fields ? binary.debug_info() : nullptr;
  std::vector<ListedProbe> all;
  for (const FoundFunction& function : find_functions(binary, pattern)) {
    ListedProbe& listed =
        all.emplace_back(ListedProbe{as_typed(kind.owner) + ":" + as_typed(function.signature), "user"});
    if (debug == nullptr || (function.bodies.empty() && function.inlined.empty())) continue;
    const auto place =
        function.bodies.empty() ? function.inlined.front() : debug->function_at(function.bodies.front().address);
    if (place) set_prototype(listed, debug->prototype_of(*place), function.name);
  }
  if (all.empty()) throw no_such_function(binary, pattern);
  return all;
}

bool is_source_file_name(std::string_view name) {
  return includes(split_words("c cc cpp cxx h hh hpp rs go S"), name.substr(name.rfind('.') + 1)) &&
         contains(name, ".");
}

std::vector<ListedProbe> list_source_probes(Sources& sources, const ProbeKind& kind, bool with_fields) {
  if (kind.is == ProbeKind::Is::syscall) return list_syscalls(sources, kind.name, with_fields);
  if (kind.is == ProbeKind::Is::kernel_line) {
    return list_lines(require_kernel_debug_info(sources, kind.owner, kind.name),
                      kind.owner.empty() ? "kernel" : "kernel:" + kind.owner, kind.name, with_fields);
  }
  if (kind.owner.empty()) throw UsageError("USDT probes are listed for one binary, as in usdt:python3");
  const Binary& binary = *sources.binaries().require(kind.owner).front().binary;
  if (kind.is == ProbeKind::Is::usdt) return list_usdt(binary, kind, with_fields);
  const size_t colon = kind.name.rfind(':');
  const bool has_line = colon != std::string::npos && colon > 0 && kind.name[colon - 1] != ':';
  if (!has_line && !is_source_file_name(kind.name)) return list_user_functions(binary, kind, with_fields);
  return list_lines(binary, as_typed(kind.owner), has_line ? kind.name : kind.name + ":*", with_fields);
}

std::string declared_type_of(const Field& field) {
  if (field.shape == Field::Shape::integer) return field.type;
  return field.type + "[" +
         (field.storage == Field::Storage::fixed ? std::to_string(field.size / field.element_size) : "") + "]";
}

bool list_tracepoints(const Kernel& kernel, const std::string& pattern, bool with_fields,
                      std::set<ListedProbe>& listed) {
  const std::vector<const Tracepoint*> found = find_tracepoints(kernel, as_tracepoint_pattern(pattern));
  for (const Tracepoint* tracepoint : found) {
    std::vector<ListedField> fields;
    for (const Field& field : tracepoint->fields) fields.push_back({field.name, declared_type_of(field)});
    listed.insert({tracepoint->system + ":" + tracepoint->name, "tracepoint", "",
                   with_fields ? std::optional(fields) : std::nullopt});
  }
  return !found.empty();
}

void list_functions(const Kernel& kernel, const std::string& pattern, bool with_fields, std::set<ListedProbe>& listed) {
  const FunctionMatches matches = find_kernel_functions(kernel, Probe::parse(pattern));
  if (matches.traceable.empty() && !kernel.functions.empty())
    throw Error("'" + pattern + "' cannot be traced: " + why_untraceable(kernel, *matches.symbols.front()));
  for (const KernelSymbol* symbol : matches.symbols) {
    ListedProbe function{std::string(symbol->name), "function", std::string(symbol->module)};
    if (const auto prototype =
            with_fields ? kernel_prototype(*kernel.sources, function.probe, function.module) : std::nullopt)
      set_prototype(function, *prototype, function.probe);
    listed.insert(std::move(function));
  }
}

}  // namespace

std::string as_tracepoint_pattern(const std::string& pattern) {
  return contains(pattern, ":") ? pattern : "*:" + pattern;
}

std::set<ListedProbe> list_matches(const Kernel& kernel, const std::vector<std::string>& patterns, bool with_fields,
                                   const std::function<void()>& survey_symbols) {
  std::set<ListedProbe> listed;
  for (const std::string& pattern : patterns) {
    std::string unquoted = pattern;
    std::erase(unquoted, '"');
    if (const ProbeKind kind = ProbeKind::of(unquoted, kernel.sources.get());
        kind.is != ProbeKind::Is::kernel_function && kind.is != ProbeKind::Is::tracepoint) {
      for (ListedProbe& probe : list_source_probes(*kernel.sources, kind, with_fields)) listed.insert(std::move(probe));
      continue;
    }
    const bool has_tracepoints = list_tracepoints(kernel, pattern, with_fields, listed);
    if (has_tracepoints && contains(pattern, ":")) continue;
    if (kernel.function_list == nullptr) survey_symbols();
    if (!has_tracepoints) fail_if_meant_as_tracepoint(kernel, pattern);
    try {
      list_functions(kernel, pattern, with_fields, listed);
    } catch (const Error&) {
      if (!has_tracepoints) throw;
    }
  }
  return listed;
}

}  // namespace zond
