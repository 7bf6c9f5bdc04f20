#include "guest/support/kernel_log.h"

#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.h"

namespace zond {
namespace {

constexpr std::string_view kNotFromTracing[] = {
    // An emulated CPU is slow, and stands still while another has its turn.
    "hrtimer: interrupt took", "clocksource", "sched: RT throttling activated", "sched: DL replenish lagged",
    "NOHZ tick-stop error", "hogged CPU for",
    // The tests' modules are unsigned, and one calls trace_printk, for which the kernel prints a frame of stars.
    "taints kernel", "Disabling lock debugging due to kernel taint", ";**", ";\n"};

}  // namespace

KernelLog::KernelLog() : file_(open_file("/dev/kmsg", O_RDONLY | O_NONBLOCK)) { ::lseek(file_.get(), 0, SEEK_END); }

// A read gives one record: "LEVEL,NUMBER,TIME,FLAGS;TEXT\n".
std::string KernelLog::take_warnings() {
  std::string warnings;
  char buffer[8192];
  for (ssize_t size = 0; (size = ::read(file_.get(), buffer, sizeof buffer)) > 0 || errno == EPIPE;) {
    if (size < 0) continue;  // Records were overwritten.
    const std::string_view record(buffer, size);
    if (parse_number<int>(record.substr(0, record.find(','))) > LOG_WARNING) continue;
    const auto is_in_record = [&](std::string_view text) { return contains(record, text); };
    if (std::ranges::none_of(kNotFromTracing, is_in_record) && std::ranges::none_of(tolerated_, is_in_record))
      warnings += record.substr(record.find(';') + 1);
  }
  return warnings;
}

}  // namespace zond
