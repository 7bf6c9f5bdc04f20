#include "share/approval.h"

#include "base/error.h"
#include "base/strings.h"
#include "probe/condition.h"

namespace zond::share {
namespace {

struct AllowedOption {
  std::string_view name;
  std::string_view short_name;
  bool takes_value = true;
};

constexpr AllowedOption kAllowedOptions[] = {{"--duration", "-d"},
                                             {"--pid", "-p"},
                                             {"--tid", "-t"},
                                             {"--comm"},
                                             {"--cpu"},
                                             {"--filter"},
                                             {"--sort"},
                                             {"--top"},
                                             {"--interval"},
                                             {"--by"},
                                             {"--of"},
                                             {"--step"},
                                             {"--json", "", false},
                                             {"--csv", "", false},
                                             {"--header", "", false},
                                             {"--per-cpu", "", false},
                                             {"--stack", "", false}};

[[noreturn]] void refuse(const std::string& what, const std::string& hint = {}) {
  throw UsageError("a shared capture cannot " + what, hint);
}

// What a probe prints by name must not be had as a number: a kernel address would tell where the kernel lies.
void check_field(const Definition& definition, std::string_view field) {
  const bool is_address =
      field.starts_with("__") || field.starts_with("zond_") || field == "ip" || field == "parent_ip" || field == "func";
  const bool is_stack = contains(field, "stack") || field == "caller";
  if (is_address || !is_identifier(field) || (is_stack && !definition.allows_stacks))
    refuse("use '" + std::string(field) + "'");
}

void check_value(const Definition& definition, std::string_view option, const std::string& value) {
  if (option == "--filter") {
    for (const std::string& field : Condition::parse(value).fields()) check_field(definition, field);
  } else if (option == "--by" || option == "--of") {
    for (const std::string_view field : split(value, ',')) check_field(definition, trim(field));
  } else if (option == "--stack" && !definition.allows_stacks) {
    refuse("show stacks unless it was shared with --stack");
  } else if ((option == "--pid" || option == "--tid") && definition.has_user_probes) {
    // The process would decide which file a name such as `libc` means.
    refuse("take " + std::string(option) + " with probes in programs",
           "--comm NAME and --filter 'common_pid == TID' narrow it");
  }
}

const AllowedOption& find_option(std::string_view name) {
  for (const AllowedOption& option : kAllowedOptions) {
    if (option.name == name || option.short_name == name) return option;
  }
  if (name == "--") refuse("run a command", "start it yourself, and narrow the capture with --comm");
  refuse("take " + std::string(name));
}

}  // namespace

std::vector<std::string> approved_arguments(const Definition& definition, const std::vector<std::string>& asked) {
  const std::string verb = asked.empty() ? "" : asked.front();
  if (!is_shareable(verb)) throw UsageError("a share is for trace, count and hist");

  // Other people's marks are not among the probes, and function_graph is one for the whole machine.
  std::vector<std::string> arguments = {verb, "--buffer=2M", "--named-values"};
  if (verb == "trace") arguments.emplace_back("--no-markers");
  if (verb == "count") arguments.emplace_back("--engine=probes");
  arguments.insert(arguments.end(), definition.target_options.begin(), definition.target_options.end());
  std::vector<std::string> probes;
  for (size_t i = 1; i < asked.size(); ++i) {
    const std::string& word = asked[i];
    if (contains(word, {"\0", 1})) refuse("take a NUL");
    if (!word.starts_with('-')) {
      if (!includes(definition.probes, word))
        refuse("add the probe '" + word + "'", "its probes are:\n" + join(definition.probes, "\n"));
      probes.push_back(word);
      continue;
    }
    const size_t name_end =
        word.starts_with("--") ? std::min(word.find('='), word.size()) : std::min<size_t>(2, word.size());
    const AllowedOption& option = find_option(std::string_view(word).substr(0, name_end));
    std::string value = word.substr(std::min(word.size(), name_end + (word.starts_with("--") ? 1 : 0)));
    if (option.takes_value && name_end == word.size() && i + 1 < asked.size()) value = asked[++i];
    // An empty value would make zond take the next argument for it.
    if (option.takes_value == value.empty() || contains(value, {"\0", 1}))
      throw UsageError("bad value for " + std::string(option.name));
    check_value(definition, option.name, value);
    arguments.push_back(std::string(option.name) + (option.takes_value ? "=" + value : ""));
  }
  if (probes.empty()) probes = definition.probes;
  arguments.insert(arguments.end(), probes.begin(), probes.end());
  return arguments;
}

}  // namespace zond::share
