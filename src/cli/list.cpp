#include <unistd.h>

#include <set>

#include "cli/option_values.h"
#include "cli/target_options.h"
#include "cli/verbs.h"
#include "output/record_writer.h"
#include "plan/function_lookup.h"
#include "target/survey.h"

namespace zond {
namespace {

struct ListedProbe {
  std::string probe;  // as one would type it
  std::string kind;
  std::string module;

  auto operator<=>(const ListedProbe&) const = default;
};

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
sudo zond list '*:mod:ext4')"};
  }

  void declare(Options& options) override {
    options.positionals("PATTERN", patterns_, "A name or a glob; everything if there is none");
    format_.declare(options);
  }

  int run(const Invocation& invocation) override {
    Output output(STDOUT_FILENO, format_.format());
    const auto transport = target_.transport();
    Agent agent(*transport, invocation.command_line);
    require_tracing(agent, invocation.command_line);
    Kernel kernel;
    survey_symbols(agent, kernel);

    std::set<ListedProbe> listed;
    for (const std::string& pattern : patterns_.empty() ? std::vector<std::string>{"*"} : patterns_) {
      list_functions(kernel, pattern, listed);
    }
    print(output, listed);
    return 0;
  }

 private:
  static void print(Output& output, const std::set<ListedProbe>& listed) {
    RecordWriter records(output, "probe", {"probe", "kind", "fields", "module"});
    for (const ListedProbe& probe : listed) {
      if (output.format() == Format::text) {
        output.text().put_printable(probe.probe);
        output.text().put('\n');
        continue;
      }
      records.begin().text(probe.probe).text(probe.kind).null();
      if (!probe.module.empty()) records.text(probe.module);
      records.end();
    }
    output.flush();
  }

  std::vector<std::string> patterns_;
  FormatOptions format_;
  TargetOptions target_;
};

}  // namespace

std::unique_ptr<Verb> make_list_verb() { return std::make_unique<ListVerb>(); }

}  // namespace zond
