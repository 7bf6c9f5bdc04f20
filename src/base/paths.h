#pragma once

#include <functional>
#include <optional>
#include <string>

namespace zond {

// Nothing for what is not a symbolic link.
std::optional<std::string> read_link(const std::string& path);

// Follows the links in an absolute path as a process with that root would: the kernel would take an absolute one out
// of it. The result is within the root too. `link_at` gets each path on the way, with the root in front.
std::string follow_links(const std::string& root, std::string path,
                         const std::function<std::optional<std::string>(const std::string&)>& link_at);

// $TMPDIR, or else the first of `preferred`, /tmp and the working directory that can be written.
std::string temporary_folder(const char* preferred = "/tmp");

// "trace.TAG.dat" for "trace.dat".
inline std::string tagged_path(std::string path, const std::string& tag) {
  const size_t dot = path.rfind('.');
  return path.insert(dot != path.npos && dot > path.rfind('/') + 1 ? dot : path.size(), "." + tag);
}

}  // namespace zond
