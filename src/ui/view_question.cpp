#include "ui/view_question.h"

#include "base/strings.h"

namespace zond {
namespace {

// `stacks` is the flame graph of a recording without calls.
constexpr std::string_view kViews = "count trace graph stacks timeline profile hist latency slow diff";
constexpr std::string_view kViewsWithProbes = "count trace graph hist slow";
constexpr std::string_view kViewsWithRange = "count trace graph stacks profile hist latency slow diff";

// The parser checks the other values, and names their options.
constexpr PageField kViewFields[] = {
    {"probes", "--event", "stacks timeline diff", check_nothing},
    {"by", "--by", "hist", check_nothing},
    {"of", "--of", "hist", check_nothing},
    {"sum", "--sum", "hist", check_nothing},
    {"decode", "--decode", "trace hist", nullptr},
    {"open", "--open", "count trace hist", nullptr},
    {"depth", "--depth", "graph", check_nothing},
    {"over", "--over", "graph slow", check_nothing},
    {"onCpu", "--on-cpu", "profile", nullptr},
    {"offCpu", "--off-cpu", "profile", nullptr},
    {"wall", "--wall", "profile", nullptr},
    {"condition", "--filter", "count trace graph stacks timeline hist slow diff", check_condition},
    {"comm", "--comm", "", check_nothing},
    {"pid", "--pid", "", check_nothing},
    {"tid", "--tid", "", check_nothing},
    {"cpu", "--cpu", "", check_nothing},
    {"from", "--from", kViewsWithRange, check_nothing},
    {"to", "--to", kViewsWithRange, check_nothing}};

}  // namespace

ViewQuestion::ViewQuestion(std::string view, const Parameters& query)
    : view_(std::move(view)), arguments_(kViewFields, view_, query) {
  if (!includes(split_words(kViews), view_)) throw FieldError("verb", "there is no such view");
  if (view_ == "latency") arguments_.add_positional("kind", query.text("kind"));
  if (includes(split_words(kViewsWithProbes), view_) && !query.text("probes").empty())
    arguments_.add_positional("probes", query.text("probes"));
}

std::vector<std::string> ViewQuestion::fixed_words(const std::string& file, const std::string& before) const {
  if (view_ == "diff") return {view_, before, file};
  if (view_ == "stacks") return {"export", file, "-o", "flame.svg"};
  if (view_ == "timeline") return {"export", file, "-o", "trace.pftrace"};
  if (view_ == "graph") return {view_, "--summary", "-i", file};
  return {view_, "-i", file};
}

std::vector<std::string> ViewQuestion::words(const std::string& file, const std::string& before) const {
  std::vector<std::string> all = arguments_.words(fixed_words(file, before));
  if (all.front() != "export") all.emplace_back("--json");
  return all;
}

std::string ViewQuestion::command_line(const std::string& file, const std::string& before) const {
  return command_line_of(arguments_.as_typed(fixed_words(file, before)));
}

std::string ViewQuestion::field_of(std::string_view subject) const {
  const std::string field = arguments_.field_of(subject);
  return field.empty() && subject == kProbeSubject ? "probes" : field;
}

}  // namespace zond
