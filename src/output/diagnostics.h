#pragma once

#include "model/diagnostic.h"

namespace zond {

// Where this is set, a zond writes its diagnostics to stderr as JSON Lines, for the zond that has started it.
constexpr const char* kJsonDiagnosticsVariable = "ZOND_JSON_DIAGNOSTICS";

// "zond: MESSAGE", and the hint's lines indented below it.
void print_diagnostic(int fd, const Diagnostic& diagnostic);

// To stderr, unless this process has been told otherwise.
void tell_user(const Diagnostic& diagnostic);
inline void tell_user(std::string message, std::string hint = {}) {
  tell_user(Diagnostic{std::move(message), std::move(hint)});
}
void send_diagnostics_to(Tell tell);

}  // namespace zond
