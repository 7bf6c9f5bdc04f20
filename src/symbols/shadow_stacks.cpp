#include "symbols/shadow_stacks.h"

#include "base/strings.h"

namespace zond {

bool may_have_shadow_stacks(FileSource& files, const std::vector<std::string>& command) {
  if (!contains(files.read("/proc/cpuinfo").value_or(""), " user_shstk")) return false;
  if (!command.empty() && contains(files.environment("GLIBC_TUNABLES") + join(command, " "), "SHSTK")) return true;
  bool has_any = false;
  // All are read, so that over a link they share a round trip.
  for (const std::string& process : files.list("/proc")) {
    const std::string status = parse_number(process) ? files.read("/proc/" + process + "/status").value_or("") : "";
    has_any |= contains(value_after(status, "x86_Thread_features:"), "shstk");
  }
  return has_any;
}

}  // namespace zond
