#include "agent/undo/tracefs.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "agent/link/answer_stream.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

bool try_enter(const std::string& path) {
  // A container may have tracefs read-only, or only one instance of it.
  return ::access((path + "/tracing_on").c_str(), W_OK) == 0 && file_exists(path + "/instances") &&
         ::chdir(path.c_str()) == 0;
}

// The mount is detached at once. It lives on as the working directory, and goes with the process however that ends.
int enter_private_mount() {
  if (const int error = make_state_directory()) return error;
  std::string place = state_directory() + "/mount.XXXXXX";
  if (::mkdtemp(place.data()) == nullptr) return errno;
  const bool entered = ::mount("tracefs", place.c_str(), "tracefs", 0, nullptr) == 0 && ::chdir(place.c_str()) == 0;
  const int error = entered ? 0 : errno;
  ::umount2(place.c_str(), MNT_DETACH);
  ::rmdir(place.c_str());
  return error;
}

void expand_from(const std::string& directory, std::string_view rest, std::vector<std::string>& paths) {
  const size_t star = rest.find('*');
  if (star == rest.npos) {
    std::string path = directory + std::string(rest);
    if (file_exists(path)) paths.push_back(std::move(path));
    return;
  }
  const size_t part_start = rest.rfind('/', star) + 1;
  const size_t part_end = std::min(rest.find('/', star), rest.size());
  const std::string parent = directory + std::string(rest.substr(0, part_start));
  const Glob part(rest.substr(part_start, part_end - part_start));
  std::vector<std::string> names;
  try_list_directory(parent.empty() ? "." : parent, names);
  for (const std::string& name : names) {
    if (part.matches(name)) expand_from(parent + name, rest.substr(part_end), paths);
  }
}

bool is_private_directory(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && ::access(path.c_str(), W_OK) == 0;
}

// A board with a read-only root may have no /run, and a bare root none of these folders.
// All its agents must agree, so one that exists wins over a new one.
std::string choose_state_directory() {
  constexpr const char* kPlaces[] = {"/run/zond", "/dev/shm/zond-state", "/tmp/zond-state", "/dev/zond-state",
                                     "/zond-state"};
  for (const char* place : kPlaces) {
    if (is_private_directory(place)) return place;
  }
  for (const char* place : kPlaces) {
    ::mkdir(place, 0700);
    if (is_private_directory(place)) return place;
  }
  return kPlaces[0];
}

}  // namespace

const std::string& state_directory() {
  static const std::string kChosen = ::geteuid() == 0 ? choose_state_directory() : "/run/zond";
  return kChosen;
}

int make_state_directory() { return ::mkdir(state_directory().c_str(), 0700) == 0 || errno == EEXIST ? 0 : errno; }

TracefsMount enter_tracefs() {
  std::string mounts;
  try_read_file("/proc/self/mounts", mounts);
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() > 2 && words[2] == "tracefs" && try_enter(std::string(words[1]))) return {std::string(words[1])};
  }
  // Not debugfs/tracing: a look at that would mount tracefs there for everyone, and for good.
  return {.error = enter_private_mount()};
}

std::vector<std::string> expand_path(const std::string& pattern) {
  std::vector<std::string> paths;
  expand_from("", pattern, paths);
  return paths;
}

void answer(const wire::Query& query, Link& link) {
  AnswerStream answers(link);
  for (const wire::FileQuery& file : query.files) {
    if (file.kind == wire::FileQuery::Kind::part) {
      wire::FileAnswer part{file.path};
      part.error = try_read_part(file.path, file.offset, std::min(file.size, file.kLargestPart), part.content);
      answers.add(std::move(part));
      continue;
    }
    for (const std::string& path : contains(file.path, "*") ? expand_path(file.path) : std::vector{file.path}) {
      if (file.kind == wire::FileQuery::Kind::read) {
        answers.add_content(path, path);
      } else {
        answers.add({.path = path, .error = file_exists(path) ? 0 : errno});
      }
    }
  }
  answers.finish();
}

std::string last_logged_error() {
  std::string log;
  try_read_file("error_log", log);
  return log.substr(log.rfind("\n[") + 1);
}

}  // namespace zond::agent
