#include "run/targets.h"

#include <fcntl.h>

#include <set>

#include "base/paths.h"
#include "base/strings.h"
#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kMostTargets = 256;

std::string read_host_list(const std::string& path) {
  const Fd file = open_file(path, O_RDONLY);
  std::string text(kMebibyte + 1, '\0');
  size_t size = 0;
  for (ssize_t got = 1; got != 0; size += got) {
    got = ::read(file.get(), text.data() + size, text.size() - size);
    if (got < 0) throw SystemError("cannot read " + path, errno);
  }
  if (size > kMebibyte) throw UsageError(path + " is over 1 MiB, which is no list of hosts");
  text.resize(size);
  if (contains(text, {"\0", 1})) throw UsageError(path + " is not plain text", "if it is UTF-16, save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

Route Targets::route_to(const Target& target) const {
  return target.is_command ? Route::via(target.name) : Route::over_ssh(target.name, ssh_options_);
}

void Targets::add(const Target& target) {
  route_to(target);
  if (!includes(targets_, target)) targets_.push_back(target);
  if (targets_.size() > kMostTargets) throw UsageError("zond takes at most 256 targets at once");
}

void Targets::set_sysroot(const std::string& folder) {
  if (!file_exists(folder + "/.") || folder.empty()) throw UsageError("there is no folder '" + folder + "'");
  sysroot_ = folder;
}

void Targets::add_list(const std::string& path) {
  const std::string text = read_host_list(path);
  size_t number = 0;
  bool has_host = false;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    const std::string host(trim(take_until(line, '#')));
    if (host.empty()) continue;
    try {
      add({host});
    } catch (const UsageError& error) {
      throw UsageError(path + ", line " + std::to_string(number) + ": " + error.what(), "put one host on each line");
    }
    has_host = true;
  }
  if (!has_host) throw UsageError(path + " names no host");
  has_list_ = true;
}

std::vector<Targets> Targets::one_by_one() const {
  std::vector<Targets> all;
  std::set<std::string> tags;
  for (const Target& target : targets_) {
    route_to(target);
    Targets& one = all.emplace_back();
    one.targets_ = {target};
    if (!target.is_command) one.ssh_options_ = ssh_options_;
    one.sysroot_ = sysroot_;
    one.file_tag_ = target.name.substr(0, 64);
    const auto is_awkward = [](char c) { return !is_identifier_char(c) && c != '.' && c != '-' && c != '@'; };
    std::ranges::replace_if(one.file_tag_, is_awkward, '_');
    while (!tags.insert(one.file_tag_).second) one.file_tag_ += "-" + std::to_string(all.size());
  }
  return all;
}

std::vector<std::string> Targets::as_arguments() const {
  std::vector<std::string> arguments;
  arguments.reserve(targets_.size() + ssh_options_.size() + 1);
  for (const Target& target : targets_) arguments.push_back((target.is_command ? "--via=" : "--on=") + target.name);
  for (const std::string& option : ssh_options_) arguments.push_back("--ssh-option=" + option);
  if (!sysroot_.empty()) arguments.push_back("--sysroot=" + sysroot_);
  return arguments;
}

std::string Targets::own_file(const std::string& path) const {
  return file_tag_.empty() || path.empty() ? path : tagged_path(path, file_tag_);
}

std::unique_ptr<Transport> Targets::transport() const {
  if (targets_.size() > 1) throw UsageError("this works on one target at a time");
  if (!ssh_options_.empty() && (targets_.empty() || targets_.front().is_command))
    throw UsageError("--ssh-option is for --on, and there is none");
  std::unique_ptr<Transport> transport = std::make_unique<LocalTransport>();
  if (is_remote()) transport = std::make_unique<RemoteTransport>(route_to(targets_.front()));
  transport->set_sysroot(sysroot_);
  return transport;
}

}  // namespace zond
