#include "output/diagnostics.h"

#include <unistd.h>

#include <cstdlib>

#include "base/interruption.h"
#include "base/json_writer.h"
#include "base/strings.h"

namespace zond {
namespace {

Tell diagnostics_taker;

}  // namespace

void print_diagnostic(int fd, const Diagnostic& diagnostic) {
  TextBuffer text;
  text.put("zond: ");
  text.put_printable(diagnostic.message);
  for (const std::string_view line : split(diagnostic.hint, '\n')) {
    text.put("\n  ");
    text.put_printable(line);
  }
  text.put('\n');
  write_unless_stalled(fd, text.view());
}

void tell_user(const Diagnostic& diagnostic) {
  if (diagnostics_taker) return diagnostics_taker(diagnostic);
  if (std::getenv(kJsonDiagnosticsVariable) == nullptr) return print_diagnostic(STDERR_FILENO, diagnostic);
  JsonWriter json;
  json.open('{').member("message", diagnostic.message).member("hint", diagnostic.hint);
  json.member("kind", static_cast<int>(diagnostic.kind)).member("subject", diagnostic.subject).close('}');
  write_unless_stalled(STDERR_FILENO, json.text() + "\n");
}

void send_diagnostics_to(Tell tell) { diagnostics_taker = std::move(tell); }

}  // namespace zond
