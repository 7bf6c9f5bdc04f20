#include "share/definition.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/strings.h"
#include "wire/frames.h"

namespace zond::share {
namespace {

const std::string kDefinitions = "/etc/zond-shares";
const std::string kSockets = "/run/zond-shares";

std::string definition_path(const std::string& name) {
  check_name(name);
  return kDefinitions + "/" + name;
}

void make_folder(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) throw SystemError("cannot create " + path, errno);
  ::chmod(path.c_str(), mode);
}

}  // namespace

void check_name(const std::string& name) {
  const auto fits = [](char c) { return is_identifier_char(c) || c == '-'; };
  if (name.empty() || name.size() > 64 || name[0] == '-' || !std::ranges::all_of(name, fits))
    throw UsageError("a share's name is up to 64 letters, digits, '_' and '-', and '" + name + "' is not");
}

std::string socket_path(const std::string& name) {
  check_name(name);
  return kSockets + "/" + name;
}

void make_socket_folder() { make_folder(kSockets, 0755); }

void save_definition(const Definition& definition) {
  const std::string path = definition_path(definition.name);
  if (file_exists(path)) {
    throw Error("there is already a share named " + definition.name,
                "`zond share --remove " + definition.name + "` removes it");
  }
  make_folder(kDefinitions, 0700);
  std::string bytes;
  wire::append_frame(bytes, definition);
  if (const int error = try_write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL).get(), bytes)) {
    remove_share_files(definition.name);
    throw SystemError("cannot write " + path, error);
  }
}

Definition load_definition(const std::string& name) {
  const std::string path = definition_path(name);
  if (!file_exists(path)) throw Error("there is no share named " + name, "`zond share --list` shows them all");
  wire::FrameReader reader;
  reader.feed(read_file(path));
  const auto frame = reader.next();
  if (!frame) throw Error(path + " is damaged", "remove the share, and make it again");
  return frame->as<Definition>();
}

std::vector<std::string> share_names() {
  std::vector<std::string> names;
  try_list_directory(kDefinitions, names);
  return names;
}

Fd try_lock_share(const std::string& name) {
  Fd file = open_file(definition_path(name), O_RDONLY);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) file.close();
  return file;
}

void remove_share_files(const std::string& name) {
  ::unlink(socket_path(name).c_str());
  ::unlink(definition_path(name).c_str());
  ::rmdir(kSockets.c_str());
  ::rmdir(kDefinitions.c_str());
}

}  // namespace zond::share
