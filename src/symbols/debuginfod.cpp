#include "symbols/debuginfod.h"

#include <cstdlib>

#include "base/strings.h"
#include "symbols/debuginfod_client.h"

namespace zond {
namespace {

bool is_debuginfod_wanted() {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  return servers != nullptr && !trim(servers).empty();
}

}  // namespace

Fd fetch_debug_file(const std::string& build_id) {
  return is_debuginfod_wanted() && !build_id.empty() ? ask_debuginfod(build_id) : Fd();
}

std::optional<Diagnostic> why_debuginfod_is_unusable() {
  std::optional<Diagnostic> missing = is_debuginfod_wanted() ? missing_debuginfod_client() : std::nullopt;
  if (missing) missing->message.insert(0, "DEBUGINFOD_URLS is set, but no debug files are fetched: ");
  return missing;
}

}  // namespace zond
