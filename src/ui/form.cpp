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

void check_condition(const std::string& text) { Condition::parse(text); }
void check_nothing(const std::string& /*text*/) {}

struct FormField {
  const char* field;
  const char* option;
  std::string_view verbs;             // empty for all
  void (*check)(const std::string&);  // null for a flag
};

constexpr FormField kFormFields[] = {{"by", "--by", "hist", check_nothing},
                                     {"of", "--of", "hist", check_nothing},
                                     {"returns", "--returns", "trace", nullptr},
                                     {"stack", "--stack", "trace", nullptr},
                                     {"userStack", "--user-stack", "trace", nullptr},
                                     {"depth", "--depth", "graph", check_positive},
                                     {"over", "--over", "graph", check_threshold},
                                     {"offCpu", "--off-cpu", "graph", nullptr},
                                     {"condition", "--filter", "count trace graph hist", check_condition},
                                     {"pid", "--pid", "", check_ids},
                                     {"tid", "--tid", "", check_ids},
                                     {"comm", "--comm", "", check_nothing},
                                     {"buffer", "--buffer", "", check_size},
                                     {"duration", "--duration", "", check_duration}};

void blame_field(const std::string& field, auto check) {
  try {
    check();
  } catch (const Error& error) {
    throw FieldError(field, error.what(), error.hint());
  }
}

}  // namespace

void require_no_dash(const std::string& field, const std::string& word) {
  if (word.starts_with('-'))
    throw FieldError(field, "'" + word + "' begins with a dash, and options have their own fields");
}

CaptureForm::CaptureForm(const Parameters& form) : verb_(form.text("verb")) {
  if (!includes(split_words("count trace graph hist latency"), verb_))
    throw FieldError("verb", "expected count, trace, graph, hist or latency");
  take_options(form);
  take_probes(form);
}

void CaptureForm::take_probes(const Parameters& form) {
  if (verb_ == "latency") {
    probes_ = {form.text("kind")};
    if (!is_identifier(probes_.front())) throw FieldError("kind", "expected a kind of latency, such as wakeup");
    return;
  }
  probes_ = form.texts("probes");
  if (probes_.empty()) throw FieldError("probes", "choose something to probe");
  if (probes_.size() > kMostProbesInForm) throw FieldError("probes", "the page takes 64 probes; a glob names more");
  if (verb_ == "hist" && probes_.size() > 1) throw FieldError("probes", "hist takes one probe");
  for (const std::string& probe : probes_) {
    require_no_dash("probes", probe);
    blame_field("probes", [&] { Probe::parse(probe); });
  }
}

void CaptureForm::take_options(const Parameters& form) {
  for (const FormField& field : kFormFields) {
    if (!field.verbs.empty() && !includes(split_words(field.verbs), verb_)) continue;
    const std::string value = form.text(field.field);
    if (field.check == nullptr) {
      if (form.flag(field.field)) options_.push_back({field.field, field.option});
    } else if (!value.empty()) {
      blame_field(field.field, [&] { field.check(value); });
      options_.push_back({field.field, field.option, value});
    }
  }
  for (const Option& option : options_) {
    if (option.field == "depth") graph_.depth = *parse_number<uint32_t>(option.value);
    if (option.field == "over") graph_.over_ns = *parse_duration(option.value);
  }
}

std::vector<std::string> CaptureForm::words(std::vector<std::string> start, std::string_view fields_left_out) const {
  start.insert(start.begin() + 1, probes_.begin(), probes_.end());
  for (const Option& option : options_) {
    if (includes(split_words(fields_left_out), option.field)) continue;
    start.push_back(option.value.empty() ? option.name : option.name + "=" + option.value);
  }
  return start;
}

std::vector<std::string> CaptureForm::typed() const {
  std::vector<std::string> all = {verb_};
  all.insert(all.end(), probes_.begin(), probes_.end());
  for (const Option& option : options_) {
    const bool is_joined = option.value.starts_with('-');
    all.push_back(is_joined ? option.name + "=" + option.value : option.name);
    if (!is_joined && !option.value.empty()) all.push_back(option.value);
  }
  return all;
}

std::vector<std::string> CaptureForm::capturing(const std::string& recording) const {
  const std::string save = "--save=" + recording;
  if (verb_ == "trace") return words({"record", save, "--json"}, "");
  if (verb_ == "graph") return words({"record", "--graph", save, "--json"}, "depth over");
  if (verb_ == "latency" && !includes(split_words(kKindsWithEvents), probes_.front()))
    return words({verb_, "--json"}, "");
  return words({verb_, save, "--json"}, "");
}

std::vector<std::string> CaptureForm::asking(const std::string& recording) const {
  return words({verb_, "--input=" + recording, "--json"}, "duration buffer");
}

std::string CaptureForm::field_of(std::string_view subject) const {
  if (subject == kProbeSubject) return verb_ == "latency" ? "kind" : "probes";
  const auto option = std::ranges::find(options_, subject, &Option::name);
  return option != options_.end() ? option->field : "";
}

}  // namespace zond
