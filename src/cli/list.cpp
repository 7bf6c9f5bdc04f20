#include <unistd.h>

#include <set>

#include "base/strings.h"
#include "cli/option_values.h"
#include "cli/target_options.h"
#include "cli/verbs.h"
#include "output/json.h"
#include "output/record_writer.h"
#include "plan/function_lookup.h"
#include "plan/tracepoints.h"
#include "target/survey.h"
#include "target/tracepoint_survey.h"

namespace zond {
namespace {

struct ListedField {
  std::string name;
  std::string type;
};

struct ListedProbe {
  std::string probe;  // as one would type it
  std::string kind;
  std::string module;

  std::optional<std::vector<ListedField>> fields;

  bool operator<(const ListedProbe& other) const {
    return std::tie(kind, probe, module) < std::tie(other.kind, other.probe, other.module);
  }
};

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

void list_functions(const Kernel& kernel, const std::string& pattern, std::set<ListedProbe>& listed) {
  const FunctionMatches matches = find_kernel_functions(kernel, Probe::parse(pattern));
  if (matches.traceable.empty() && !kernel.functions.empty()) {
    throw Error("'" + pattern + "' cannot be traced: " + why_untraceable(kernel, *matches.symbols.front()));
  }
  for (const KernelSymbol* symbol : matches.symbols) {
    listed.insert({std::string(symbol->name), "function", std::string(symbol->module)});
  }
}

class ListVerb : public Verb {
 public:
  Description describe() const override {
    return {"list", "What can be probed?", R"(
sudo zond list 'icmp*'
sudo zond list '*:mod:ext4'
sudo zond list 'sched:*' --fields)"};
  }

  void declare(Options& options) override {
    options.positionals("PATTERN", patterns_, "A name or a glob; everything if there is none");
    options.flag("--fields", with_fields_, "Add the names and types of their fields");
    format_.declare(options);
  }

  int run(const Invocation& invocation) override {
    Output output(STDOUT_FILENO, format_.format());
    const auto transport = target_.transport();
    Agent agent(*transport, invocation.command_line);
    require_tracing(agent, invocation.command_line);
    Kernel kernel;
    if (patterns_.empty()) patterns_ = {"*"};
    std::vector<std::string> wanted_fields;
    for (const std::string& pattern : patterns_) {
      if (with_fields_) wanted_fields.push_back(as_tracepoint_pattern(pattern));
    }
    survey_tracepoints(agent, kernel, wanted_fields);

    std::set<ListedProbe> listed;
    for (const std::string& pattern : patterns_) {
      const bool has_tracepoints = list_tracepoints(kernel, pattern, with_fields_, listed);
      if (has_tracepoints && contains(pattern, ":")) continue;
      if (kernel.function_list == nullptr) survey_symbols(agent, kernel);
      if (!has_tracepoints) fail_if_meant_as_tracepoint(kernel, pattern);
      try {
        list_functions(kernel, pattern, listed);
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

  static void print(Output& output, const std::set<ListedProbe>& listed) {
    RecordWriter records(output, "probe", {"probe", "kind", "fields", "module"});
    for (const ListedProbe& probe : listed) {
      if (output.format() == Format::text) {
        output.text().put_printable(probe.probe);
        output.text().put('\n');
        for (const ListedField& field : probe.fields.value_or(std::vector<ListedField>())) {
          output.text().put_printable("    " + field.type + " " + field.name);
          output.text().put('\n');
        }
        continue;
      }
      records.begin().text(probe.probe).text(probe.kind);
      probe.fields ? records.nested(fields_as_json(*probe.fields)) : records.null();
      if (!probe.module.empty()) records.text(probe.module);
      records.end();
    }
    output.flush();
  }

  std::vector<std::string> patterns_;
  bool with_fields_ = false;
  FormatOptions format_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_list_verb() { return std::make_unique<ListVerb>(); }

}  // namespace zond
