#include "target/remote/target_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <filesystem>

#include "base/strings.h"
#include "recording/replacement_file.h"
#include "target/remote/agent_images.h"

namespace zond {
namespace {

constexpr std::string_view kCopyPrefix = "copy-";
constexpr size_t kMostCopies = 200;

std::string copy_name(uint64_t stamp) { return std::string(kCopyPrefix) + std::to_string(stamp); }

std::string cache_home() {
  const char* chosen = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (chosen != nullptr && chosen[0] == '/') return chosen;
  return home != nullptr && home[0] == '/' ? home + std::string("/.cache") : "";
}

std::string file_name_for(const std::string& key) { return sha256_of(key).substr(0, 32); }

// The kernel's addresses are secret, and what zond reads here decides where it puts probes.
bool make_own_folder(const std::string& path) {
  ::mkdir(path.c_str(), 0700);
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid() && ::chmod(path.c_str(), 0700) == 0;
}

uint32_t checksum_of(ByteView bytes) {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

bool try_to_keep(const std::string& path, ByteView content) {
  try {
    ReplacementFile file(path);
    if (try_write_all(file.fd(), content) != 0) return false;
    file.put_in_place();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

TargetCache::TargetCache(const std::string& target, const wire::Surroundings& surroundings) {
  const std::string home = cache_home();
  if (home.empty() || surroundings.kernel_stamp.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(home, ignored);
  const std::string parent = home + "/zond/" + file_name_for(target);
  const std::string present = file_name_for(std::to_string(wire::kProtocolVersion) + " " + surroundings.kernel_stamp);
  if (!make_own_folder(home + "/zond") || !make_own_folder(parent)) return;
  std::vector<std::string> stamps;
  try_list_directory(parent, stamps);
  for (const std::string& stamp : stamps) {
    if (stamp != present) std::filesystem::remove_all(parent + "/" + stamp, ignored);
  }
  if (make_own_folder(parent + "/" + present)) folder_ = parent + "/" + present + "/";
}

std::optional<wire::Answers> TargetCache::load(const std::string& key) const {
  std::string bytes;
  if (folder_.empty() || try_read_file(folder_ + file_name_for(key), bytes) != 0 || bytes.size() < 4) return {};
  const ByteView encoded = ByteView(bytes).substr(4);
  if (zond::load<uint32_t>(bytes.data()) != checksum_of(encoded)) return {};
  try {
    return wire::Frame{static_cast<uint8_t>(wire::Answers::kType), encoded}.as<wire::Answers>();
  } catch (const Error&) {
    return {};
  }
}

void TargetCache::store(const std::string& key, const wire::Answers& answers) const {
  if (folder_.empty()) return;
  std::string bytes(4, '\0');
  wire::Encoder{bytes}(answers);
  zond::store(bytes.data(), checksum_of(ByteView(bytes).substr(4)));
  try_to_keep(folder_ + file_name_for(key), bytes);
}

std::vector<uint64_t> TargetCache::stamps() const {
  std::vector<std::string> names;
  if (!folder_.empty()) try_list_directory(folder_, names);
  std::erase_if(names, [](const std::string& name) { return !name.starts_with(kCopyPrefix); });
  std::vector<uint64_t> stamps;
  for (const std::string& name : names) {
    // Each build of a program under development leaves one.
    if (names.size() > kMostCopies) {
      ::unlink((folder_ + name).c_str());
    } else if (const auto stamp = parse_number(name.substr(kCopyPrefix.size()))) {
      stamps.push_back(*stamp);
    }
  }
  return stamps;
}

void TargetCache::store_copy(uint64_t stamp, ByteView content) {
  if (!folder_.empty() && try_to_keep(folder_ + copy_name(stamp), content)) return;
  copies_in_memory_[stamp] = make_memory_file(content, "a copy of a file of the target");
}

Fd TargetCache::open_copy(uint64_t stamp) const {
  const auto in_memory = copies_in_memory_.find(stamp);
  if (in_memory != copies_in_memory_.end()) return Fd(::fcntl(in_memory->second.get(), F_DUPFD_CLOEXEC, 0));
  return folder_.empty() ? Fd() : Fd(::open((folder_ + copy_name(stamp)).c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace zond
