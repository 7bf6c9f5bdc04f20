#include "ui/form.h"

#include "base/strings.h"
#include "base/units.h"
#include "probe/probe.h"

namespace zond {
namespace {

constexpr size_t kMostProbesInForm = 64;

// The other kinds are measured by the kernel's tracers, which leave no events to save.
constexpr std::string_view kKindsWithEvents = "wakeup irq workqueue syscall block lock";

void check_duration(const std::string& text) {
  if (parse_duration(text).value_or(0) == 0) throw UsageError("expected a time such as 4, 250ms or 2m");
}

void check_threshold(const std::string& text) {
  if (is_digit(text.back()) || !parse_duration(text)) throw UsageError("expected a time with its unit, such as 1ms");
}

void check_positive(const std::string& text) {
  if (parse_number<int32_t>(text).value_or(0) <= 0) throw UsageError("expected a number above 0, not '" + text + "'");
}

void check_ids(const std::string& text) {
  for (const std::string_view id : split(text, ',')) check_positive(std::string(id));
}

void check_size(const std::string& text) {
  if (parse_size(text).value_or(0) == 0) throw UsageError("expected a size such as 64K or 32M");
}

constexpr PageField kFormFields[] = {{"by", "--by", "hist", check_nothing},
                                     {"of", "--of", "hist", check_nothing},
                                     {"sum", "--sum", "hist", check_nothing},
                                     {"returns", "--returns", "trace", nullptr},
                                     {"stack", "--stack", "trace", nullptr},
                                     {"userStack", "--user-stack", "trace", nullptr},
                                     {"decode", "--decode", "trace hist", nullptr},
                                     {"open", "--open", "count trace hist", nullptr},
                                     {"depth", "--depth", "graph", check_positive},
                                     {"over", "--over", "graph slow", check_threshold},
                                     {"offCpu", "--off-cpu", "graph profile", nullptr},
                                     {"wall", "--wall", "profile", nullptr},
                                     {"kernel", "--kernel", "graph", nullptr},
                                     {"rate", "--rate", "profile slow", check_positive},
                                     {"condition", "--filter", "count trace graph hist slow", check_condition},
                                     {"pid", "--pid", "", check_ids},
                                     {"tid", "--tid", "", check_ids},
                                     {"comm", "--comm", "", check_nothing},
                                     {"buffer", "--buffer", "", check_size},
                                     {"duration", "--duration", "", check_duration}};

std::vector<std::string> on_target(std::vector<std::string> words, const UiTarget& target) {
  words.insert(words.end(), target.options.begin(), target.options.end());
  return words;
}

}  // namespace

CaptureForm::CaptureForm(const Parameters& form)
    : given_(form), verb_(form.text("verb")), arguments_(kFormFields, verb_, form) {
  if (!includes(split_words("count trace graph hist latency profile slow"), verb_))
    throw FieldError("verb", "expected count, trace, graph, hist, latency, profile or slow");
  if (verb_ == "latency") {
    if (!is_identifier(form.text("kind"))) throw FieldError("kind", "expected a kind of latency, such as wakeup");
    arguments_.add_positional("kind", form.text("kind"));
  } else if (verb_ != "profile") {
    take_probes();
  }
}

void CaptureForm::take_probes() {
  const std::vector<std::string> probes = given_.texts("probes");
  if (probes.empty()) throw FieldError("probes", "choose something to probe");
  if (probes.size() > kMostProbesInForm) throw FieldError("probes", "the page takes 64 probes; a glob names more");
  if (verb_ == "hist" && probes.size() > 1) throw FieldError("probes", "hist takes one probe");
  for (const std::string& probe : probes) {
    arguments_.add_positional("probes", probe);
    blame_field("probes", [&] { Probe::parse(probe); });
  }
}

std::string CaptureForm::command_line(const UiTarget& target) const {
  return (target.is_local ? "sudo " : "") + command_line_of(on_target(arguments_.as_typed({verb_}), target));
}

std::vector<std::string> CaptureForm::capturing(const std::string& recording, const UiTarget& target) const {
  std::vector<std::string> fixed = {verb_ == "trace" || verb_ == "graph" ? "record" : verb_, "--json"};
  if (verb_ == "graph") fixed.emplace_back("--graph");
  if (verb_ != "latency" || includes(split_words(kKindsWithEvents), arguments_.positionals().front()))
    fixed.push_back("--save=" + recording);
  return on_target(arguments_.words(fixed, verb_ == "graph" ? "over" : ""), target);
}

void CaptureForm::write(JsonWriter& json) const {
  json.open('[');
  for (const auto& [name, value] : given_.all()) json.open('[').value(name).value(value).close(']');
  json.close(']');
}

}  // namespace zond
