#include "target/sources.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fmt/format.h>

#include "base/strings.h"
#include "symbols/elf/binary_finder.h"
#include "symbols/kernel/btf.h"

namespace zond {
namespace {

// "snd_hda" for "kernel/sound/snd-hda.ko.xz".
std::string module_of_file(std::string_view path) {
  std::string_view file = base_name(path);
  std::string name(take_until(file, '.'));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

Sources::Sources(Settings settings) : settings_(std::move(settings)) { open_given_files(); }

Sources::~Sources() = default;

bool Sources::knows_architecture() const { return Architecture::of_uname(settings_.machine) != nullptr; }

const Architecture& Sources::architecture() const {
  if (const Architecture* known = Architecture::of_uname(settings_.machine)) return *known;
  throw Error("zond does not know the registers of " + settings_.machine,
              "kernel functions can still be probed, with values in the kernel's fetch syntax");
}

BinaryFinder& Sources::binaries() {
  if (!binaries_) binaries_ = std::make_unique<BinaryFinder>(files(), architecture(), settings_.processes);
  return *binaries_;
}

const Btf* Sources::btf(const std::string& module) {
  if (const auto known = btfs_.find(module); known != btfs_.end()) return known->second.get();
  const Btf* kernel = module.empty() ? nullptr : btf("");
  const auto data = files().read("/sys/kernel/btf/" + (module.empty() ? "vmlinux" : module));
  const bool is_usable = data && (module.empty() || kernel != nullptr);
  return (btfs_[module] = is_usable ? std::make_unique<Btf>(*data, kernel) : nullptr).get();
}

std::string Sources::running_build_id(const std::string& module) const {
  const std::string path = module.empty() ? "/sys/kernel/notes" : "/sys/module/" + module + "/notes/.note.gnu.build-id";
  return build_id_in_notes(files().read(path).value_or(""));
}

void Sources::open_given_files() {
  for (const std::string& path : settings_.kernel_debug_files) {
    auto elf = std::make_unique<ElfFile>(open_file(path, O_RDONLY), path);
    const std::string module = elf->is_relocatable() ? module_of_file(path) : "";
    const std::string running = running_build_id(module);
    if (!running.empty() && running != elf->build_id()) {
      throw Error(fmt::format("{} is not of the {} that is running, so its addresses would be wrong", path,
                              module.empty() ? "kernel" : "module"),
                  fmt::format("its build id is {}, and the running one's is {}", elf->build_id(), running));
    }
    given_[module] = std::make_unique<Binary>(files(), RootedPath{"", path}, std::move(elf), true);
    if (given_[module]->debug_info() == nullptr)
      throw Error(path + " has no debug information", "it must be built with CONFIG_DEBUG_INFO, and not stripped");
  }
}

const Binary* Sources::given_debug_info(const std::string& module) {
  const auto given = given_.find(module);
  return given != given_.end() ? given->second.get() : nullptr;
}

std::vector<std::string> Sources::installed_debug_paths(const std::string& module) const {
  const std::string modules = "/lib/modules/" + settings_.release + "/";
  const std::string debug = "/usr/lib/debug";
  if (module.empty())
    return {debug + "/boot/vmlinux-" + settings_.release, debug + modules + "vmlinux", modules + "build/vmlinux"};
  const std::string dependencies = files().read(modules + "modules.dep").value_or("");
  for (std::string_view line : split(dependencies, '\n')) {
    const std::string_view file = take_until(line, ':');
    if (module_of_file(file) != module) continue;
    const std::string plain = modules + std::string(file.substr(0, file.rfind(".ko"))) + ".ko";
    return {debug + plain, debug + plain + ".debug", plain};
  }
  return {};
}

const Binary* Sources::any_debug_info(const std::string& module) {
  if (const Binary* given = given_debug_info(module)) return given;
  const auto [entry, is_new] = installed_.try_emplace(module);
  if (!is_new) return entry->second.get();
  for (const std::string& path : installed_debug_paths(module)) {
    auto elf = ElfFile::try_open(files().open(path), path);
    if (!elf || !elf->has_dwarf() || elf->build_id() != running_build_id(module)) continue;
    entry->second = std::make_unique<Binary>(files(), RootedPath{"", path}, std::move(elf), true);
    break;
  }
  return entry->second.get();
}

bool Sources::is_loaded_module(const std::string& name) const {
  return files().read("/sys/module/" + module_of_file(name) + "/initstate").has_value();
}

}  // namespace zond
