#pragma once

#include <map>

#include "wire/messages.h"

namespace zond {

// Files of the target, as the agent read them.
class Files {
 public:
  void add(wire::Answers answers);
  void set(const std::string& path, std::string content) { files_[path] = {path, 0, std::move(content)}; }

  bool has(std::string_view path) const { return error(path) == 0; }
  int error(std::string_view path) const;

  // Empty for a file that could not be read. The text is trimmed.
  const std::string& content(std::string_view path) const;
  std::string_view text(std::string_view path) const;

  // The lines of a tracefs list, without its comments and its "no pid".
  std::vector<std::string_view> entries(std::string_view path) const;

  // The paths that could be read and that match, in order. `*` matches '/' too.
  std::vector<std::string> matching(std::string_view pattern) const;

  // Gives up the content, which spares a copy of a large file.
  std::string take(std::string_view path);

 private:
  std::map<std::string, wire::FileAnswer, std::less<>> files_;
};

}  // namespace zond
