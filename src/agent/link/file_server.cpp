#include "agent/link/file_server.h"

#include <sys/stat.h>

#include <cerrno>

#include "agent/link/answer_stream.h"
#include "base/paths.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

constexpr off_t kLargestGuess = 16 * kMebibyte;

wire::FileAnswer link_at(const std::string& path) {
  const auto target = read_link(path);
  return {path, target ? 0 : EINVAL, target.value_or("")};
}

// "/proc/917/root" of "/proc/917/root/bin/sh".
std::string root_in(const std::string& path) {
  const std::vector<std::string_view> parts = split(path, '/');
  const bool is_rooted = parts.size() > 4 && parts[1] == "proc" && parts[3] == "root";
  return is_rooted ? "/proc/" + std::string(parts[2]) + "/root" : "";
}

uint64_t stamp_of(const struct stat& file) {
  uint64_t stamp = 0xcbf29ce484222325;
  const auto mix_in = [&](auto... numbers) {
    ((stamp = std::rotl(stamp ^ static_cast<uint64_t>(numbers), 29) * 0x9e3779b97f4a7c15), ...);
  };
  mix_in(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
         file.st_ctim.tv_nsec);
  return stamp;
}

}  // namespace

void FileServer::answer(const wire::Look& look, Link& link) {
  using Kind = wire::Look::Kind;
  stamps_that_zond_has_.insert(look.known_stamps.begin(), look.known_stamps.end());
  AnswerStream answers(link);
  if (look.kind == Kind::link) {
    answers.add(link_at(look.path));
    return answers.finish();
  }

  const std::string root = root_in(look.path);
  const std::string path = root + follow_links(root, look.path.substr(root.size()), [&](const std::string& on_the_way) {
                             answers.add(link_at(on_the_way));
                             return read_link(on_the_way);
                           });
  struct stat status {};
  if (look.kind == Kind::list) {
    std::vector<std::string> names;
    const int error = try_list_directory(path.empty() ? "/" : path, names);
    answers.add({path, error, join(names, "/")});
  } else if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    answers.add({path, ENOENT});  // Merely opening a device or a FIFO can block, or have an effect.
  } else if (look.kind == Kind::content) {
    answers.add_content(path, path);
  } else if (look.is_guess && status.st_size > kLargestGuess && !stamps_that_zond_has_.contains(stamp_of(status))) {
    answers.add({path, EFBIG});
  } else {
    if (stamps_that_zond_has_.insert(stamp_of(status)).second) answers.add_content("", path);
    answers.add({path, 0, std::to_string(stamp_of(status))});
  }
  answers.finish();
}

}  // namespace zond::agent
