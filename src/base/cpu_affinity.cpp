#include "base/cpu_affinity.h"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/file.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {

int try_avoid_cpus(const std::vector<uint32_t>& cpus) {
  std::array<cpu_set_t, kMaxCpus / CPU_SETSIZE> allowed{};
  const auto remove_cpus = [&] {
    for (const uint32_t cpu : cpus) CPU_CLR_S(cpu, sizeof allowed, allowed.data());
  };
  if (::sched_getaffinity(0, sizeof allowed, allowed.data()) != 0) return errno;
  remove_cpus();
  if (CPU_COUNT_S(sizeof allowed, allowed.data()) == 0) {
    std::memset(allowed.data(), 0xff, sizeof allowed);
    remove_cpus();
  }
  if (::sched_setaffinity(0, sizeof allowed, allowed.data()) != 0) return errno;

  std::vector<std::string> threads;
  try_list_directory("/proc/self/task", threads);
  // A /proc of another pid namespace lists ids that mean other tasks here.
  if (!includes(threads, std::to_string(::getpid()))) return 0;
  for (const std::string& thread : threads)
    ::sched_setaffinity(parse_number<pid_t>(thread).value_or(0), sizeof allowed, allowed.data());
  return 0;
}

}  // namespace zond
