#include "output/error_origin_writer.h"

#include <fmt/core.h>

#include "analysis/errors.h"
#include "base/error.h"
#include "base/strings.h"
#include "output/json_text.h"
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
    out.put_printable(caller);
    out.put('\n');
  }
}

}  // namespace

void write_error_origins(Output& output, const std::vector<ErrorOrigin>& origins) {
  RecordWriter records(output, "error_origin",
                       {"errno", "function", "chain", "certain", "probe", "hits", "tid", "comm"});
  for (const ErrorOrigin& origin : origins) {
    if (output.format() == Format::text) {
      if (&origin != origins.data()) output.text().put('\n');
      write_origin_text(output, origin);
      continue;
    }
    records.begin().text(errno_symbol(origin.error_number)).text(origin.function).nested(json_strings(origin.chain));
    records.boolean(origin.is_certain)
        .text(origin.probe)
        .number(origin.hits)
        .number(origin.tid)
        .text(origin.comm)
        .end();
  }
}

}  // namespace zond
