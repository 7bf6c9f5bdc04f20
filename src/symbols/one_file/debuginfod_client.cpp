#include "symbols/debuginfod_client.h"

#include <fcntl.h>

#include <csignal>

#include "base/process.h"
#include "base/strings.h"

namespace zond {
namespace {

// What it prints, or nothing if it is not installed. It is in zond's process group, so Ctrl-C ends a download.
std::optional<std::string> run_debuginfod_find(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "debuginfod-find");
  auto [output, output_end] = make_pipe();
  const auto [pid, error] = start_process({.arguments = std::move(arguments),
                                           .input = ProcessOptions::kDevNull,
                                           .output = output_end.get(),
                                           .errors = ProcessOptions::kDevNull,
                                           .closes_other_files = true,
                                           .parent_death_signal = SIGTERM});
  if (error != 0) return std::nullopt;
  output_end.close();
  std::string printed;
  while (output) printed += output.read_some();
  return wait_for_exit(pid) == 0 ? printed : "";
}

}  // namespace

std::optional<Diagnostic> missing_debuginfod_client() {
  if (run_debuginfod_find({"--version"})) return std::nullopt;
  return Diagnostic{"the static zond needs debuginfod-find in PATH for that", "Debian has it in debuginfod"};
}

Fd ask_debuginfod(const std::string& build_id) {
  const std::string path(trim(run_debuginfod_find({"debuginfo", build_id}).value_or("")));
  return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace zond
