#include "target/files.h"

#include "base/glob.h"
#include "base/strings.h"

namespace zond {

void Files::add(wire::Answers answers) {
  for (wire::FileAnswer& file : answers.files) {
    wire::FileAnswer& kept = files_[file.path];
    kept = std::move(file);
  }
}

int Files::error(std::string_view path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? ENOENT : found->second.error;
}

const std::string& Files::content(std::string_view path) const {
  static const std::string kNothing;
  const auto found = files_.find(path);
  return found == files_.end() ? kNothing : found->second.content;
}

std::string_view Files::text(std::string_view path) const { return trim(content(path)); }

std::vector<std::string_view> Files::entries(std::string_view path) const {
  std::vector<std::string_view> lines = split(text(path), '\n');
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#') || line == "no pid"; });
  return lines;
}

std::vector<std::string> Files::matching(std::string_view pattern) const {
  const Glob glob(pattern);
  std::vector<std::string> paths;
  for (const auto& [path, file] : files_) {
    if (file.error == 0 && glob.matches(path)) paths.push_back(path);
  }
  return paths;
}

std::string Files::take(std::string_view path) {
  const auto found = files_.find(path);
  return found == files_.end() ? std::string() : std::move(found->second.content);
}

}  // namespace zond
