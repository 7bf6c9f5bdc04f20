#include "agent/capture/module_watch.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/strings.h"
#include "wire/messages.h"

namespace zond::agent {

ModuleWatch::ModuleWatch(const wire::StopConditions& conditions)
    : awaited_(conditions.modules), symbols_offset_(conditions.module_symbols_offset) {
  if (awaited_.empty()) return;
  kernel_events_ = Fd(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl from_kernel{.nl_family = AF_NETLINK, .nl_groups = 1};
  if (::bind(kernel_events_.get(), reinterpret_cast<const sockaddr*>(&from_kernel), sizeof from_kernel) != 0)
    kernel_events_.close();
  park_before_modules();
}

// The kernel's own symbols take a good part of a second to go through, and a module can be gone again sooner.
void ModuleWatch::park_before_modules() {
  symbols_ = Fd(::open("/proc/kallsyms", O_RDONLY | O_CLOEXEC));
  ::lseek(symbols_.get(), static_cast<off_t>(symbols_offset_), SEEK_SET);
}

void ModuleWatch::send_new_symbols(Link& link) {
  char ignored[16];
  while (kernel_events_ && ::recv(kernel_events_.get(), ignored, sizeof ignored, 0) >= 0) {
  }
  const auto is_loaded = [](const std::string& module) { return file_exists("/sys/module/" + module + "/initstate"); };
  if (std::ranges::none_of(awaited_, is_loaded)) return;

  std::string all;
  try_read_all(symbols_.get(), all);
  std::string lines;
  std::erase_if(awaited_, [&](const std::string& module) {
    const size_t before = lines.size();
    const std::string ending = "\t[" + module + "]";
    for (const std::string_view line : split(all, '\n')) {
      if (line.ends_with(ending)) (lines += line) += '\n';
    }
    return lines.size() > before;
  });
  if (!lines.empty()) link.send(wire::Pages{wire::kModuleSymbolsSource, {lines}});
  if (!awaited_.empty()) park_before_modules();
}

}  // namespace zond::agent
