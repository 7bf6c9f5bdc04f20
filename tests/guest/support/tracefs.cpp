#include "guest/support/tracefs.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace zond {
namespace {

void put_line(const std::string& path, const std::string& text, int mode) {
  const Fd file = open_file(kTracefs + path, O_WRONLY | mode);
  const int error = text.empty() ? 0 : try_write_all(file.get(), text + "\n");
  if (error != 0) throw SystemError("cannot write '" + text + "' to " + path, error);
}

std::vector<std::string> names_in(const std::string& directory) {
  std::vector<std::string> names;
  try_list_directory(directory, names);
  return names;
}

// The rest are streams, constant lists that are slow to read, or logs that only ever grow.
bool is_a_setting(const std::string& name) {
  for (const std::string_view other :
       {"trace", "trace_pipe", "free_buffer", "snapshot", "README", "error_log", "printk_formats", "saved_cmdlines",
        "saved_tgids", "touched_functions", "dyn_ftrace_total_info", "kprobe_profile", "uprobe_profile",
        "buffer_total_size_kb", "stack_trace"}) {
    if (name == other) return false;
  }
  return !name.starts_with("available_") && !name.starts_with("trace_marker");
}

void add_buffer(const std::string& buffer, TracefsState& state) {
  const auto add = [&](const std::string& path) {
    std::string content;
    if (try_read_file(kTracefs + path, content) == 0) state[path] = content;
  };
  for (const std::string& name : names_in(kTracefs + buffer)) {
    if (is_a_setting(name)) add(buffer + name);
  }
  for (const std::string folder : {"options/", "trace_stat/"}) {
    for (const std::string& name : names_in(kTracefs + buffer + folder)) add(buffer + folder + name);
  }
  state[buffer + "events/"] = join(names_in(kTracefs + buffer + "events"), " ");
  for (const std::string& cpu : names_in(kTracefs + buffer + "per_cpu")) {
    state[buffer + "per_cpu/" + cpu] = value_after(tracefs_read(buffer + "per_cpu/" + cpu + "/stats"), "entries:");
  }
  // The kernel gives the buffer its real size at first use, and nothing can take that back.
  std::string& size = state[buffer + "buffer_size_kb"];
  if (contains(size, "(expanded: 1408)") || size == "1410\n" || size == "1408\n") size = "the default";
}

}  // namespace

std::string tracefs_read(const std::string& path) { return std::string(trim(read_file(kTracefs + path))); }

void tracefs_write(const std::string& path, const std::string& text) { put_line(path, text, O_TRUNC); }

void tracefs_append(const std::string& path, const std::string& text) { put_line(path, text, O_APPEND); }

TracefsState tracefs_state() {
  TracefsState state;
  add_buffer("", state);
  for (const std::string& name : names_in(kTracefs + std::string("instances")))
    add_buffer("instances/" + name + "/", state);
  state["/run/zond"] = join(names_in("/run/zond"), " ");
  return state;
}

std::string differences(const TracefsState& before, const TracefsState& after) {
  const auto content = [](const TracefsState& state, const std::string& path) {
    return state.contains(path) ? "'" + std::string(trim(state.at(path))).substr(0, 200) + "'" : "missing";
  };
  TracefsState both = before;
  both.insert(after.begin(), after.end());
  std::string lines;
  for (const auto& [path, unused] : both) {
    const bool is_same = before.contains(path) && after.contains(path) && before.at(path) == after.at(path);
    if (!is_same && lines.size() < 3000)
      lines += path + " was " + content(before, path) + ", is " + content(after, path) + "\n";
  }
  return lines;
}

}  // namespace zond
