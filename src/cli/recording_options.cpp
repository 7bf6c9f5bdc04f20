#include "cli/recording_options.h"

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {

InputOptions::Time InputOptions::time_value(std::string_view text) {
  const std::string typed(text);
  const bool is_relative = take_prefix(text, "+");
  const std::optional<uint64_t> ns = parse_duration(text);
  const std::optional<uint64_t> ticks = parse_number(text);
  if (!ns && !ticks) {
    throw UsageError(
        "expected a time as the lines show it, such as 33.967264, or one after the first event, such as +250ms, not '" +
        typed + "'");
  }
  const size_t point = text.find('.');
  return {ns.value_or(UINT64_MAX), is_relative,
          !is_relative && point != text.npos && text.size() - point == 7 && is_digit(text.back()), ticks};
}

void InputOptions::declare_range(Options& options) {
  options.value(
      "--from", "TIME", [&](auto& text) { from_ = time_value(text); },
      "Start at this time of the recording: 33.967264, or +250ms after its first event");
  options.value(
      "--to", "TIME", [&](auto& text) { to_ = time_value(text); }, "End at this time");
}

TimeRange InputOptions::range(const Recording& recording, uint64_t duration_ns) const {
  constexpr uint64_t kHalf = kMicrosecond / 2;
  const TraceInfo& info = recording.info();
  if ((has_range() || duration_ns != 0) && !info.has_times)
    throw Error("the recording has no times to choose a part by");
  const auto start = [&] { return recording.span().value_or(TimeRange{}).from_ns; };
  const auto resolve = [&](const Time& time) {
    if (!info.counts_nanoseconds() && !time.ticks) {
      throw UsageError("the recording's clock, " + info.clock + ", does not count seconds",
                       "give --from and --to as whole numbers, as its lines show them");
    }
    return (info.counts_nanoseconds() ? time.ns : time.ticks.value_or(0)) + (time.is_relative ? start() : 0);
  };

  // A time that was copied from a line includes that line, whichever way it was rounded.
  TimeRange range;
  if (from_) range.from_ns = resolve(*from_) - (from_->is_rounded ? std::min(kHalf, from_->ns) : 0);
  if (to_) range.to_ns = resolve(*to_) + (to_->is_rounded ? kHalf - 1 : 0);
  if (duration_ns != 0) range.to_ns = std::min(range.to_ns, (from_ ? range.from_ns : start()) + duration_ns);
  if (range.from_ns > range.to_ns) throw UsageError("--from is later than --to");
  return range;
}

void SaveOptions::declare(Options& options, const std::string& names, const std::string& help) {
  options.value(
      names, "FILE",
      [&](auto& text) {
        if (text.empty() || text == "-") throw UsageError("expected the name of a file");
        path = text;
      },
      help);
  options.value(
      "--file-version", "N",
      [&](auto& text) {
        if (text != "6" && text != "7") throw UsageError("expected 6 or 7, not '" + text + "'");
        version = text == "6" ? 6 : 7;
      },
      "Of trace.dat: 7, with zstd (the default), or 6 for older tools");
}

}  // namespace zond
