#include "output/slow_writer.h"

#include <fmt/core.h>

#include "analysis/activity/place_text.h"
#include "analysis/activity/sleep_reasons.h"
#include "base/strings.h"
#include "base/units.h"
#include "output/activity_records.h"
#include "output/diagnostics.h"

namespace zond {
namespace {

// Causes that read alike, as one.
struct CauseLine {
  std::string text;
  uint64_t slow_ns = 0;
  uint64_t typical_ns = 0;
  const Cause* largest = nullptr;

  int64_t difference_ns() const { return static_cast<int64_t>(slow_ns - typical_ns); }
};

std::vector<CauseLine> lines_of(const std::vector<Cause>& causes, std::string_view root) {
  std::map<std::string, CauseLine> by_text;
  for (const Cause& cause : causes) {
    const std::string text = cause.state == TimeState::irq ? "interrupted by " + std::string(cause.handler)
                                                           : describe_doing(cause.state, cause.place, root);
    CauseLine& line = by_text.try_emplace(text, CauseLine{.text = text, .largest = &cause}).first->second;
    line.slow_ns += cause.slow_ns;
    line.typical_ns += cause.typical_ns.value_or(0);
  }
  std::vector<CauseLine> lines = each_of(by_text, [](const auto& named) { return named.second; });
  std::ranges::stable_sort(lines, std::greater(), &CauseLine::difference_ns);
  return lines;
}

// In the unit of `scale_ns`, so that the numbers of one answer compare at a glance.
std::string in_unit_of(uint64_t scale_ns, uint64_t ns) {
  if (ns == 0) return "0";
  const uint64_t unit_ns = scale_ns < kMillisecond ? kMicrosecond : scale_ns < kSecond ? kMillisecond : kSecond;
  if (ns >= unit_ns || ns < unit_ns / 100) return describe_duration(ns);
  return fmt::format("{:.2f} {}", static_cast<double>(ns) / static_cast<double>(unit_ns),
                     unit_ns == kMicrosecond   ? "us"
                     : unit_ns == kMillisecond ? "ms"
                                               : "s");
}

// "20 ms", not "20.0 ms".
std::string as_threshold(uint64_t ns) {
  std::string text = describe_duration(ns);
  for (const std::string_view zeros : {".00 ", ".0 "}) {
    if (const size_t at = text.find(zeros); at != text.npos) text.replace(at, zeros.size(), " ");
  }
  return text;
}

void put_others(TextBuffer& out, const Cause& cause, size_t indent) {
  constexpr size_t kMostNamed = 3;
  for (const CauseActor& other : std::span(cause.others).first(std::min(cause.others.size(), kMostNamed))) {
    if (&other != cause.others.data() && other.slow_ns < cause.slow_ns / 5) break;
    const std::vector<CauseLine> meanwhile = lines_of(other.causes, {});
    const auto part = [](uint64_t ns, uint64_t whole_ns) {
      return ns < whole_ns - whole_ns / 5 ? " (" + describe_duration(ns) + " of that)" : "";
    };
    std::string text = cause.state == TimeState::sleep ? "woken by " + describe_actor(other)
                                                       : "the CPU went to " + describe_actor(other);
    text += part(other.slow_ns, cause.slow_ns);
    if (!meanwhile.empty())
      text += ", which was " + meanwhile.front().text + part(meanwhile.front().slow_ns, other.slow_ns);
    out.put_line(std::string(indent, ' ') + text);
    if (!meanwhile.empty()) put_others(out, *meanwhile.front().largest, indent + 2);
  }
}

void write_slow_text(Output& output, const SlowReport& report, bool is_alone, std::optional<size_t> top) {
  constexpr size_t kUsualLines = 10;
  const uint64_t slow_ns = report.slow_avg_ns.value_or(0);
  const uint64_t typical_ns = report.typical_avg_ns.value_or(0);
  const std::string took =
      fmt::format(" of {} took over {}", count_of(report.hits, "call"), as_threshold(report.threshold_ns));
  TextBuffer heading;
  const std::string_view function = function_of_probe(report.name);
  heading.put_printable(std::string(is_alone ? function : report.name) + ": ");
  if (report.slow_hits == 0) {
    heading.put(fmt::format("none{}: {} each, and {} at most", took, describe_duration(typical_ns),
                            describe_duration(report.longest_ns)));
  } else {
    heading.put(fmt::format("{}{}: {} each", report.slow_hits, took, describe_duration(slow_ns)));
    if (report.typical_avg_ns) heading.put(", against " + in_unit_of(slow_ns, typical_ns));
  }
  output.put_heading(heading.view());

  TextBuffer& out = output.text();
  const auto put = [&](const CauseLine& line) {
    const std::string typical =
        report.typical_avg_ns ? "      (typical: " + in_unit_of(slow_ns, line.typical_ns) + ")" : "";
    out.put_line(fmt::format("{:>9}  {}{}", in_unit_of(slow_ns, line.slow_ns), line.text, typical));
  };
  CauseLine rest;
  size_t shown = 0;
  const std::vector<CauseLine> lines = lines_of(report.causes, function);
  for (const CauseLine& line : lines) {
    if (shown < top.value_or(kUsualLines) && (top || line.slow_ns >= slow_ns / 100)) {
      ++shown;
      put(line);
      put_others(out, *line.largest, 11);
    } else {
      rest.slow_ns += line.slow_ns;
      rest.typical_ns += line.typical_ns;
    }
  }
  rest.text = "in " + count_of(lines.size() - shown, "other way");
  if (shown < lines.size()) put(rest);
}

void put_cause_actor(JsonWriter& json, const CauseActor& actor);

const CauseActor* waker_of(const Cause& cause) {
  return cause.state == TimeState::sleep && !cause.others.empty() ? cause.others.data() : nullptr;
}

std::string_view reason_of(const Cause& cause) {
  return cause.state == TimeState::sleep ? reason_for_sleep(cause.place).name : cause.handler;
}

void put_ran_instead(JsonWriter& json, const Cause& cause) {
  json.open('[');
  for (const CauseActor& other : cause.others) {
    if (cause.state == TimeState::runqueue) put_cause_actor(json, other);
  }
  json.close(']');
}

void put_cause_actor(JsonWriter& json, const CauseActor& actor) {
  put_actor_members(json.open('{'), actor);
  json.member("slow_ns", actor.slow_ns).key("causes").open('[');
  for (const Cause& cause : actor.causes) {
    json.open('{').member("state", name_of(cause.state));
    json.member("stack", cause.place.kernel.names()).member("user_stack", cause.place.user.names());
    json.member("slow_ns", cause.slow_ns).member("typical_ns", cause.typical_ns).key("reason");
    (reason_of(cause).empty() ? json.null() : json.value(reason_of(cause))).key("waker");
    const CauseActor* waker = waker_of(cause);
    waker != nullptr ? put_cause_actor(json, *waker) : void(json.null());
    put_ran_instead(json.key("ran_instead"), cause);
    json.close('}');
  }
  json.close(']').close('}');
}

void write_slow_records(Output& output, const std::vector<SlowReport>& reports, std::optional<size_t> top) {
  RecordWriter causes(
      output, "cause",
      {"name", "state", "stack", "user_stack", "slow_ns", "typical_ns", "reason", "waker", "ran_instead"});
  for (const SlowReport& report : reports) {
    if (output.format() == Format::json) {
      RecordWriter slow(output, "slow", {"name", "hits", "slow_hits", "threshold_ns", "slow_avg_ns", "typical_avg_ns"});
      slow.begin().text(report.name).number(report.hits).number(report.slow_hits).number(report.threshold_ns);
      slow.number(report.slow_avg_ns).number(report.typical_avg_ns).end();
    }
    for (const Cause& cause : std::span(report.causes).first(std::min(report.causes.size(), top.value_or(SIZE_MAX)))) {
      causes.begin()
          .text(report.name)
          .text(name_of(cause.state))
          .texts(cause.place.kernel.names())
          .texts(cause.place.user.names());
      causes.number(cause.slow_ns).number(cause.typical_ns).text_or_null(reason_of(cause));
      const CauseActor* waker = waker_of(cause);
      waker != nullptr ? causes.nested([&](JsonWriter& json) { put_cause_actor(json, *waker); }) : causes.null();
      causes.nested([&](JsonWriter& json) { put_ran_instead(json, cause); }).end();
    }
  }
}

}  // namespace

void write_slow_calls(Output& output, const SlowCalls& calls, std::optional<size_t> top) {
  const std::vector<SlowReport> reports = calls.reports();
  if (output.format() != Format::text) write_slow_records(output, reports, top);
  for (const SlowReport& report : reports) {
    if (output.format() != Format::text) break;
    if (&report != reports.data()) output.text().put('\n');
    write_slow_text(output, report, reports.size() == 1, top);
  }
  output.flush();
  if (calls.unfinished_calls() > 0)
    tell_user("for " + count_of(calls.unfinished_calls(), "call") + " that did not return, the time so far counts");
  if (calls.calls_across_gaps() > 0)
    tell_user("left out " + count_of(calls.calls_across_gaps(), "call") + " during which events were lost");
}

}  // namespace zond
