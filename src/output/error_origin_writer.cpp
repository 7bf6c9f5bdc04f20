#include "output/error_origin_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "analysis/errors.h"
#include "base/error.h"
#include "base/strings.h"
#include "output/diagnostics.h"
#include "output/record_writer.h"

namespace zond {
namespace {

void write_origin_text(Output& output, const ErrorOrigin& origin) {
  constexpr int kFirstInternalError = 512;
  const std::string meaning =
      origin.error_number < kFirstInternalError ? " (" + describe_errno(origin.error_number) + ")" : "";
  TextBuffer heading;
  heading.put_printable(fmt::format("{} failed with {}{} in {}-{}{}", origin.probe, errno_symbol(origin.error_number),
                                    meaning, origin.comm, origin.tid,
                                    origin.hits > 1 ? ", and " + count_of(origin.hits - 1, "more time") : ""));
  output.put_heading(heading.view());
  TextBuffer& out = output.text();
  out.put("  it came from  ");
  out.put_printable(origin.function);
  out.put(origin.is_certain ? "\n" : "  (uncertain)\n");
  for (const std::string& caller : origin.chain) {
    out.put("     called by  ");
    out.put_line(caller);
  }
}

}  // namespace

void write_error_origins(Output& output, const ErrorOrigins& found) {
  const std::vector<ErrorOrigin> origins = found.origins();
  RecordWriter records(output, "error_origin",
                       {"errno", "function", "chain", "certain", "probe", "hits", "tid", "comm"});
  for (const ErrorOrigin& origin : origins) {
    if (output.format() == Format::text) {
      if (&origin != origins.data()) output.text().put('\n');
      write_origin_text(output, origin);
      continue;
    }
    records.begin().text(errno_symbol(origin.error_number)).text(origin.function).texts(origin.chain);
    records.boolean(origin.is_certain).text(origin.probe).number(origin.hits);
    records.number(origin.tid).text(origin.comm).end();
  }
  output.flush();
  if (origins.empty() && found.calls() > 0) tell_user("none of " + count_of(found.calls(), "call") + " failed");
  if (found.calls() == 0 && found.record_count() > 0 && !found.has_conditions())
    tell_user("no call both began and returned a value in the trace",
              "`zond why PROBE --save FILE` records what is needed");
  if (!std::ranges::all_of(origins, &ErrorOrigin::is_certain)) {
    tell_user(
        "an answer is uncertain: where a function's type is not known, what a void one leaves behind can look like an "
        "error, and a callee without a return probe can hide one");
  }
  if (found.failures_left_out() > 0)
    tell_user("left out " + count_of(found.failures_left_out(), "failing call") + " of yet other origins");
}

}  // namespace zond
