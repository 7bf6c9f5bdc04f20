#include "symbols/elf/binary_finder.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/strings.h"
#include "symbols/elf/memory_map.h"

namespace zond {
namespace {

constexpr std::string_view kUsualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

bool is_same_file(const FoundBinary& a, const FoundBinary& b) {
  struct stat first {};
  struct stat second {};
  ::fstat(a.binary->elf().descriptor(), &first);
  ::fstat(b.binary->elf().descriptor(), &second);
  // Containers of one image see its files on devices of their own, and the kernel probes the file beneath them all.
  return first.st_ino == second.st_ino && a.binary->elf().image() == b.binary->elf().image();
}

}  // namespace

bool is_library_named(std::string_view file, std::string_view name) {
  if (!take_prefix(file, name)) return false;
  if (file.empty() || file == ".so" || file.starts_with(".so.")) return true;
  return file.size() > 1 && (file[0] == '-' || file[0] == '.') && is_digit(file[1]) &&
         (contains(file, ".so") || contains(name, ".so"));
}

std::optional<FoundBinary> BinaryFinder::open(const RootedPath& path, const std::string& probe_path) {
  const RootedPath real = probe_path.empty() ? resolve_links(files_, path) : path;
  const std::string reach = probe_path.empty() ? real.full() : probe_path;
  Fd file = files_.open(reach);
  if (!file) return std::nullopt;
  auto elf = std::make_unique<ElfFile>(std::move(file), real.path);
  if (&elf->architecture() != &architecture_) {
    throw Error(fmt::format("{} is for {}, and this kernel probes only {} code", real.path, elf->architecture().name,
                            architecture_.name));
  }
  if (elf->is_relocatable()) {
    throw Error(real.path + " is an object file or a kernel module, not a program or library",
                "a loaded module's functions are MODULE:FUNCTION");
  }
  const FoundBinary found{std::make_shared<Binary>(files_, real, std::move(elf)), reach};
  const auto known = std::ranges::find_if(opened_, [&](auto& other) { return is_same_file(found, other); });
  return known != opened_.end() ? *known : opened_.emplace_back(found);
}

std::string BinaryFinder::variable_of(const std::string& name, std::optional<int32_t> process) {
  if (!process) return files_.environment(name);
  const std::string all = files_.read(fmt::format("/proc/{}/environ", *process)).value_or("");
  for (std::string_view variable : split(all, '\0')) {
    if (take_prefix(variable, name + "=")) return std::string(variable);
  }
  return {};
}

std::optional<FoundBinary> BinaryFinder::find_mapped(const std::string& name, int32_t process) {
  const std::string root = process_root(process);
  const std::string wanted = name.starts_with('/') ? resolve_links(files_, {root, name}).path : "";
  for (const Mapping& mapping : parse_memory_map(files_.read(fmt::format("/proc/{}/maps", process)).value_or(""))) {
    if (!mapping.path.starts_with('/') || (mapping.path != wanted && !is_library_named(base_name(mapping.path), name)))
      continue;
    // map_files leads to the file that runs, even after an upgrade has replaced it; it needs a privilege, though.
    if (auto found = open({root, mapping.path}, mapping.proc_path(process))) return found;
    if (auto found = mapping.is_deleted ? std::nullopt : open({root, mapping.path})) return found;
  }
  return std::nullopt;
}

// In the dynamic linker's order.
std::vector<std::string> BinaryFinder::library_paths(const std::string& name, const std::string& root,
                                                     std::optional<int32_t> process) {
  std::vector<std::string> paths;
  const auto add_from = [&](const std::string& folder) {
    const std::vector<std::string> names = files_.list(resolve_links(files_, {root, folder}).full());
    for (auto file = names.rbegin(); file != names.rend(); ++file) {
      if (is_library_named(*file, name)) paths.push_back(folder + "/" + *file);
    }
  };
  const std::string own_folders = variable_of("LD_LIBRARY_PATH", process);
  for (const std::string_view folder : split(own_folders, ':')) add_from(std::string(folder));

  const std::string cache = files_.read(root + "/etc/ld.so.cache").value_or("");
  std::vector<std::string_view> cached = split(cache, '\0');
  std::erase_if(cached, [&](std::string_view path) {
    return !path.starts_with('/') || !is_library_named(base_name(path), name);
  });
  std::stable_sort(cached.begin(), cached.end(), [](auto a, auto b) { return base_name(a) > base_name(b); });
  paths.insert(paths.end(), cached.begin(), cached.end());
  if (!paths.empty()) return paths;

  for (const std::string prefix : {"/lib", "/usr/lib", "/usr/local/lib"}) {
    for (const std::string& folder : {fmt::format("{}/{}", prefix, architecture_.multiarch), prefix + "64", prefix})
      add_from(folder);
  }
  return paths;
}

std::optional<FoundBinary> BinaryFinder::find_in_folders(const std::string& name, std::optional<int32_t> process) {
  const std::string root = process ? process_root(*process) : "";
  const bool is_library = name.starts_with("lib") || name.starts_with("ld-") || contains(name, ".so");
  std::vector<std::string> paths = is_library ? library_paths(name, root, process) : std::vector<std::string>();
  const std::string folders = variable_of("PATH", process) + ":" + std::string(kUsualPath);
  for (const std::string_view folder : split(folders, ':')) {
    if (folder.starts_with('/')) paths.push_back(fmt::format("{}/{}", folder, name));
  }
  // A wrapper script, a linker script or another architecture's library may come first.
  std::optional<Error> first_error;
  for (const std::string& path : paths) {
    try {
      if (auto found = files_.open(root + path) || files_.read_link(root + path) ? open({root, path}) : std::nullopt)
        return found;
    } catch (const Error& error) {
      if (!first_error) first_error = error;
    }
  }
  if (first_error) throw Error(*first_error);
  return std::nullopt;
}

std::optional<FoundBinary> BinaryFinder::find_for(const std::string& name, std::optional<int32_t> process) {
  if (auto mapped = process ? find_mapped(name, *process) : std::nullopt) return mapped;
  if (!contains(name, "/")) return find_in_folders(name, process);
  const std::string root = process ? process_root(*process) : "";
  if (name.starts_with('/')) return open({root, name});
  if (auto here = open({"", files_.read_link("/proc/self/cwd").value_or("") + "/" + name})) return here;
  return process ? open({root, files_.read_link(fmt::format("/proc/{}/cwd", *process)).value_or("") + "/" + name})
                 : std::nullopt;
}

const std::vector<FoundBinary>& BinaryFinder::find(const std::string& name) {
  if (const auto known = found_.find(name); known != found_.end()) return known->second;
  std::vector<FoundBinary> all;
  const auto add = [&](std::optional<FoundBinary> found) {
    if (found && !includes(all, *found)) all.push_back(std::move(*found));
  };
  for (const int32_t process : processes_) add(find_for(name, process));
  if (all.empty()) add(find_for(name, std::nullopt));
  return found_[name] = std::move(all);
}

const std::vector<FoundBinary>& BinaryFinder::require(const std::string& name) {
  const std::vector<FoundBinary>& all = find(name);
  if (!all.empty()) return all;
  if (contains(name, "/")) throw Error("there is no program or library at " + name);
  throw Error(fmt::format("there is no program '{}' in PATH, nor a library of that name", name),
              fmt::format("give its path, as in ./{}, or the process that has it with -p", name));
}

}  // namespace zond
