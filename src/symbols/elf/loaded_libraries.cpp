// How BinaryFinder follows the dynamic linker from one binary to the others of its process.
#include <fmt/core.h>

#include "base/strings.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/elf/dynamic_linking.h"
#include "symbols/elf/memory_map.h"

namespace zond {
namespace {

constexpr size_t kMostLoadedLibraries = 512;

// A script, or a damaged file, among those that nobody has named is no reason to fail.
template <typename Find>
std::optional<FoundBinary> if_readable(Find find) {
  try {
    return find();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<int32_t> BinaryFinder::process_of(const FoundBinary& binary) const {
  for (const int32_t process : processes_) {
    if (process_root(process) == binary.binary->path().root) return process;
  }
  return std::nullopt;
}

std::optional<FoundBinary> BinaryFinder::find_needed(const std::string& name, const FoundBinary& user) {
  const auto [known, is_new] = needed_.try_emplace({user.binary.get(), name});
  if (!is_new) return known->second;
  const RootedPath& path = user.binary->path();
  const std::string origin = path.path.substr(0, path.path.rfind('/'));
  const std::string file(base_name(name));
  const std::optional<int32_t> process = process_of(user);
  std::optional<FoundBinary>& found = known->second;
  if (process) found = if_readable([&] { return find_mapped(file, *process); });
  for (std::string_view folder : dependencies_of(user.binary->elf()).run_paths) {
    const bool is_beside = take_prefix(folder, "$ORIGIN") || take_prefix(folder, "${ORIGIN}");
    const std::string candidate = fmt::format("{}{}/{}", is_beside ? origin : "", folder, name);
    if (!found && candidate.starts_with('/')) found = if_readable([&] { return open({path.root, candidate}); });
  }
  if (!found) found = if_readable([&] { return find_for(name, process); });
  // The command may set LD_LIBRARY_PATH for itself, most often to there.
  if (!found) found = if_readable([&] { return open({path.root, origin + "/" + file}); });
  return found;
}

void BinaryFinder::for_each_loaded(const FoundBinary& binary,
                                   const std::function<bool(const FoundBinary&)>& is_enough) {
  if (is_enough(binary)) return;
  std::vector<FoundBinary> loaded{binary};
  std::string preloads = variable_of("LD_PRELOAD", process_of(binary));
  std::ranges::replace(preloads, ':', ' ');
  for (size_t i = 0; i < loaded.size() && loaded.size() < kMostLoadedLibraries; ++i) {
    std::vector<std::string_view> names = i == 0 ? split_words(preloads) : std::vector<std::string_view>();
    for (const std::string_view name : dependencies_of(loaded[i].binary->elf()).needed) names.push_back(name);
    for (const std::string_view name : names) {
      const std::optional<FoundBinary> library = find_needed(std::string(name), loaded[i]);
      if (!library || includes(loaded, *library)) continue;
      if (is_enough(*library)) return;
      loaded.push_back(*library);
    }
  }
}

// `user` itself, and the programs that may load it.
std::vector<FoundBinary> BinaryFinder::programs_beside(const FoundBinary& user, const std::string& program) {
  std::vector<FoundBinary> all{user};
  if (!contains(base_name(user.binary->name()), ".so")) return all;
  const auto add = [&](const std::string& name, std::optional<int32_t> process) {
    const auto [known, is_new] = needed_.try_emplace({nullptr, name});
    if (is_new && !name.empty()) known->second = if_readable([&] { return find_for(name, process); });
    if (known->second && !includes(all, *known->second)) all.push_back(*known->second);
  };
  add(program, std::nullopt);
  if (const auto process = process_of(user))
    add(files_.read_link(fmt::format("/proc/{}/exe", *process)).value_or(""), process);
  return all;
}

std::vector<BinaryFinder::Definition> BinaryFinder::definitions_of(std::string_view function, const FoundBinary& user,
                                                                   const std::string& program) {
  std::vector<Definition> all;
  for (const FoundBinary& first : programs_beside(user, program)) {
    for_each_loaded(first, [&](const FoundBinary& file) {
      const size_t before = all.size();
      for (const ElfSymbol& symbol : file.binary->elf().symbols()) {
        if (symbol.is_exported && symbol.is_function && symbol.name == function) all.push_back({file, symbol});
      }
      return all.size() > before;
    });
  }
  return all;
}

std::vector<FoundBinary> BinaryFinder::runtime_of(const FoundBinary& user, const std::string& program) {
  std::vector<FoundBinary> all = programs_beside(user, program);
  if (!user.binary->elf().section(".dynsym")) return all;
  // The C library loads the unwinder by itself, to cancel a thread.
  for (const char* name : {"libc.so.6", "libgcc_s.so.1"}) {
    const std::optional<FoundBinary> library = find_needed(name, user);
    if (library && !includes(all, *library)) all.push_back(*library);
  }
  return all;
}

}  // namespace zond
