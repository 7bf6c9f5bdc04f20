#include "agent/link/surroundings.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "agent/undo/tracefs.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

std::string text_of(const std::string& path) {
  std::string text;
  try_read_file(path, text);
  return text;
}

std::string variable(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

// A module that is loaded again gets a new folder in sysfs, even if its name, size and address are the same.
std::string kernel_stamp() {
  std::string stamp = text_of("/proc/sys/kernel/random/boot_id");
  if (stamp.empty()) return {};
  // These two decide whether symbols have addresses.
  stamp += text_of("/proc/sys/kernel/kptr_restrict");
  stamp += value_after(text_of("/proc/self/status"), "CapEff:");
  const std::string modules = text_of("/proc/modules");
  for (const std::string_view line : split(modules, '\n')) {
    const std::vector<std::string_view> words = split_words(line);  // name, size, users, their names, state, address
    if (words.size() < 6) continue;
    struct stat folder {};
    ::stat(("/sys/module/" + std::string(words[0])).c_str(), &folder);
    stamp +=
        "\n" + join(std::vector{words[0], words[1], words[4], words[5]}, " ") + " " + std::to_string(folder.st_ino);
  }
  return stamp;
}

// From lines such as "p:GROUP/EVENT ...".
std::vector<std::string> dynamic_groups() {
  std::vector<std::string> groups = {"synthetic", "user_events"};
  const std::string lines = text_of("dynamic_events") + text_of("kprobe_events") + text_of("uprobe_events");
  for (std::string_view line : split(lines, '\n')) {
    take_until(line, ':');
    const std::string group(take_until(line, '/'));
    if (!includes(groups, group)) groups.push_back(group);
  }
  return groups;
}

bool holds(const std::string& process, const std::string& pipe) {
  const std::vector<std::string> files = expand_path("/proc/" + process + "/fd/*");
  return std::ranges::any_of(files, [&](const std::string& file) { return read_link(file) == pipe; });
}

// The agent's other threads, and its ancestors that hold its output pipe, such as the ssh server's process for this
// session. Tracing what that does for each event would never end.
std::vector<int32_t> link_tasks() {
  std::vector<std::string> tasks;
  try_list_directory("/proc/self/task", tasks);
  std::string pipe = read_link("/proc/self/fd/1").value_or("");
  for (std::string ancestor = std::to_string(::getppid()); parse_number<int32_t>(ancestor) > 1;) {
    const std::string status = text_of("/proc/" + ancestor + "/status");
    const bool is_sudo = value_after(status, "Name:").starts_with("sudo");
    const bool has_pipe = holds(ancestor, pipe);
    if (!has_pipe && !is_sudo) break;
    tasks.push_back(ancestor);
    // A sudo that logs the output copies it from a pipe of its own to its stdout.
    if (has_pipe && is_sudo) pipe = read_link("/proc/" + ancestor + "/fd/1").value_or(pipe);
    ancestor = value_after(status, "PPid:");
  }
  std::vector<int32_t> ids;
  for (const std::string& task : tasks) {
    if (const auto id = parse_number<int32_t>(task); id && *id != ::getpid()) ids.push_back(*id);
  }
  return ids;
}

}  // namespace

wire::Surroundings describe_surroundings(int directory) {
  return {.kernel_stamp = kernel_stamp(),
          .dynamic_groups = dynamic_groups(),
          .link_tasks = link_tasks(),
          .directory = read_link("/proc/self/fd/" + std::to_string(directory)).value_or("/"),
          .path = variable("PATH"),
          .library_path = variable("LD_LIBRARY_PATH")};
}

}  // namespace zond::agent
