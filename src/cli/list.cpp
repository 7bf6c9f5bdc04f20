#include <unistd.h>

#include <set>

#include "base/json_string.h"
#include "base/strings.h"
#include "cli/option_values.h"
#include "cli/several_targets.h"
#include "cli/verbs.h"
#include "output/record_writer.h"
#include "plan/function_lookup.h"
#include "plan/listing.h"
#include "plan/tracepoints.h"
#include "target/survey.h"
#include "target/symbol_survey.h"
#include "target/tracepoint_survey.h"

namespace zond {
namespace {

std::string declared_type_of(const Field& field) {
  if (field.shape == Field::Shape::integer) return field.type;
  return field.type + "[" +
         (field.storage == Field::Storage::fixed ? std::to_string(field.size / field.element_size) : "") + "]";
}

// Without a colon, a pattern means the tracepoints of that name in any system, and functions too.
std::string as_tracepoint_pattern(const std::string& pattern) {
  return contains(pattern, ":") ? pattern : "*:" + pattern;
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
  if (matches.traceable.empty() && !kernel.functions.empty()) {
    throw Error("'" + pattern + "' cannot be traced: " + why_untraceable(kernel, *matches.symbols.front()));
  }
  for (const KernelSymbol* symbol : matches.symbols) {
    ListedProbe function{std::string(symbol->name), "function", std::string(symbol->module)};
    if (with_fields) add_kernel_prototype(*kernel.sources, function);
    listed.insert(std::move(function));
  }
}

class ListVerb : public Verb {
 public:
  Description describe() const override {
    return {"list", "What can be probed?", R"(
sudo zond list 'icmp*'
sudo zond list '*:mod:ext4'
sudo zond list 'sched:*' vfs_read 'syscall:open*' --fields
zond list 'libc:*alloc' usdt:python3 './app:main.c:*')"};
  }

  void declare(Options& options) override {
    options.positionals("PATTERN", patterns_, "A name or a glob; everything if there is none");
    options.flag("--fields", with_fields_, "Add their fields, prototypes or variables");
    options.value(
        "--vmlinux", "FILE", [&](auto& text) { kernel_debug_files_.push_back(text); },
        "The kernel, or a module, with debug information: for lines");
    options.value(
        "-p,--pid", "PID,...", [&](auto& text) { add_id_values(text, processes_); },
        "Find binaries as these processes see them");
    format_.declare(options);
    target_.declare(options);
  }

  int run(const Invocation& invocation) override {
    if (target_.are_several()) return run_again_for_each(target_, format_.format(), [&] { return run(invocation); });
    Output output(STDOUT_FILENO, format_.format());
    const auto transport = target_.transport();
    Agent agent(*transport, invocation.command_line);
    Kernel kernel;
    attach_sources(transport->files(agent), agent, kernel, processes_, kernel_debug_files_);
    if (patterns_.empty()) patterns_ = {"*"};
    // Reading a binary takes no privilege.
    const auto is_in_user_code = [&](const std::string& pattern) {
      return ProbeKind::of(pattern, kernel.sources.get()).is_in_user_code();
    };
    if (!std::all_of(patterns_.begin(), patterns_.end(), is_in_user_code))
      require_tracing(agent, invocation.command_line);
    std::vector<std::string> wanted_fields;
    for (const std::string& pattern : patterns_) {
      if (with_fields_) wanted_fields.push_back(as_tracepoint_pattern(pattern));
    }
    survey_tracepoints(agent, kernel, wanted_fields);

    std::set<ListedProbe> listed;
    for (const std::string& pattern : patterns_) {
      std::string unquoted = pattern;
      std::erase(unquoted, '"');
      if (const ProbeKind kind = ProbeKind::of(unquoted, kernel.sources.get());
          kind.is != ProbeKind::Is::kernel_function && kind.is != ProbeKind::Is::tracepoint) {
        for (ListedProbe& probe : list_source_probes(*kernel.sources, kind, with_fields_))
          listed.insert(std::move(probe));
        continue;
      }
      const bool has_tracepoints = list_tracepoints(kernel, pattern, with_fields_, listed);
      if (has_tracepoints && contains(pattern, ":")) continue;
      if (kernel.function_list == nullptr) survey_symbols(agent, kernel);
      if (!has_tracepoints) fail_if_meant_as_tracepoint(kernel, pattern);
      try {
        list_functions(kernel, pattern, with_fields_, listed);
      } catch (const Error&) {
        if (!has_tracepoints) throw;
      }
    }
    print(output, listed);
    return 0;
  }

 private:
  static std::string fields_as_json(const std::vector<ListedField>& fields) {
    TextBuffer json;
    for (const ListedField& field : fields) {
      json.put(json.size() == 0 ? "{\"name\":" : ",{\"name\":");
      put_json_string(json, field.name);
      json.put(",\"type\":");
      put_json_string(json, field.type);
      json.put('}');
    }
    return "[" + std::string(json.view()) + "]";
  }

  static void print_text(TextBuffer& out, const ListedProbe& probe) {
    const auto put_line = [&](const std::string& line) {
      out.put_printable(line);
      out.put('\n');
    };
    put_line(probe.probe);
    if (!probe.prototype.empty()) return put_line("    " + probe.prototype);
    for (const ListedField& field : probe.fields.value_or(std::vector<ListedField>())) {
      put_line("    " + field.type + " " + field.name);
    }
  }

  static void print(Output& output, const std::set<ListedProbe>& listed) {
    RecordWriter records(output, "probe", {"probe", "kind", "fields", "module", "prototype"});
    for (const ListedProbe& probe : listed) {
      if (output.format() == Format::text) {
        print_text(output.text(), probe);
        continue;
      }
      records.begin().text(probe.probe).text(probe.kind);
      probe.fields ? records.nested(fields_as_json(*probe.fields)) : records.null();
      probe.module.empty() ? records.omit() : records.text(probe.module);
      if (!probe.prototype.empty()) records.text(probe.prototype);
      records.end();
    }
    output.flush();
  }

  std::vector<std::string> patterns_;
  bool with_fields_ = false;
  std::vector<Tid> processes_;
  std::vector<std::string> kernel_debug_files_;
  FormatOptions format_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_list_verb() { return std::make_unique<ListVerb>(); }

}  // namespace zond
