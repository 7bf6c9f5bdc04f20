#include "capture/perf/address_spaces.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"

namespace zond {
namespace {

constexpr size_t kMostAncestors = 4;
constexpr size_t kMostOpenBinaries = 256;

bool is_file(const Mapping& mapping) { return mapping.path.starts_with('/') && mapping.path != "//anon"; }

std::string identity_of(const ElfFile& elf) {
  const std::string build_id = elf.build_id();
  return build_id.empty() ? fmt::format("{} {}", elf.name(), elf.image().size()) : build_id;
}

}  // namespace

AddressSpaces::AddressSpaces(FileSource& files, const std::vector<std::shared_ptr<const Binary>>& known)
    : files_(files) {
  for (const auto& binary : known) binaries_[identity_of(binary->elf())] = binary;
}

void AddressSpaces::add(Space& space, const Mapping& mapping) {
  // What the new mapping leaves of an old one stays: the dynamic linker maps a whole file first, and then its parts.
  auto& regions = space.regions;
  auto old = regions.upper_bound(mapping.start);
  if (old != regions.begin() && std::prev(old)->second.mapping.end > mapping.start) --old;
  while (old != regions.end() && old->first < mapping.end) {
    Region rest = old->second;
    old->second.mapping.end = mapping.start;
    old = old->first >= mapping.start ? regions.erase(old) : std::next(old);
    if (rest.mapping.end <= mapping.end) continue;
    rest.mapping.file_offset += mapping.end - rest.mapping.start;
    rest.mapping.start = mapping.end;
    old = regions.insert_or_assign(mapping.end, std::move(rest)).first;
  }
  regions[mapping.start] = {mapping};
}

void AddressSpaces::add_listed(int32_t process, std::string_view maps) {
  Space& space = spaces_[process];
  for (const Mapping& mapping : parse_memory_map(maps)) add(space, mapping);
  space.may_lack_mappings = maps.empty();
}

void AddressSpaces::meet(int32_t process, int32_t thread) {
  Space& space = spaces_[process];
  space.thread = thread;
  if (space.may_lack_mappings) add_listed(process, files_.read(fmt::format("/proc/{}/maps", thread)).value_or(""));
  space.may_lack_mappings = false;
}

bool AddressSpaces::keep_files_of(int32_t process, int32_t thread) {
  for (const Mapping& mapping : parse_memory_map(files_.read(fmt::format("/proc/{}/maps", thread)).value_or(""))) {
    if (mapping.path.starts_with('[') && !mapping.path.starts_with("[anon")) continue;
    if (!is_file(mapping)) return false;
    std::shared_ptr<const Binary>& binary = kept_[process][mapping.path];
    if (!binary) binary = open({.thread = thread}, mapping);
  }
  return binaries_.size() < kMostOpenBinaries;
}

std::shared_ptr<const Binary> AddressSpaces::kept_file(int32_t process, const Mapping& mapping) const {
  const auto files = kept_.find(process);
  if (files == kept_.end() || !mapping.build_id.empty()) return nullptr;
  const auto file = files->second.find(mapping.path);
  return file != files->second.end() ? file->second : nullptr;
}

void AddressSpaces::apply(const PerfRecord& record) {
  if (const auto* mapping = std::get_if<Mapping>(&record.what)) {
    add(spaces_[record.process], *mapping);
  } else if (const auto* fork = std::get_if<PerfRecord::Fork>(&record.what)) {
    Space child;
    if (const auto parent = spaces_.find(fork->parent); parent != spaces_.end()) child = parent->second;
    child.jit_names.reset();
    child.ancestors.insert(child.ancestors.begin(), fork->parent);
    child.ancestors.resize(std::min(child.ancestors.size(), kMostAncestors));
    spaces_[record.process] = std::move(child);
  } else if (std::holds_alternative<PerfRecord::Exec>(record.what)) {
    Space& space = spaces_[record.process];
    space = {.ancestors = std::move(space.ancestors), .may_lack_mappings = false};
  } else if (std::holds_alternative<PerfRecord::Exit>(record.what)) {
    spaces_.erase(record.process);
    kept_.erase(record.process);
  } else if (std::holds_alternative<PerfRecord::Lost>(record.what)) {
    for (auto& [process, space] : spaces_) space.may_lack_mappings = true;
  }
}

// Every process of the kernel's own width has the same, so it is taken from the one that is sure to be there.
std::shared_ptr<const Binary> AddressSpaces::open_vdso(const Mapping& mapping) {
  if (!vdso_) {
    vdso_ = nullptr;
    for (const Mapping& own : parse_memory_map(files_.read("/proc/self/maps").value_or(""))) {
      if (own.path != mapping.path) continue;
      const std::string image =
          files_.read_part("/proc/self/mem", own.start, std::min(own.end - own.start, kMebibyte)).value_or("");
      if (auto elf = ElfFile::try_open(make_memory_file(image, "the vDSO"), own.path))
        vdso_ = std::make_shared<Binary>(files_, RootedPath{"", own.path}, std::move(elf));
    }
  }
  const bool is_of_other_width = *vdso_ && ((*vdso_)->architecture().word_size == 8) != (mapping.start > UINT32_MAX);
  return is_of_other_width ? nullptr : *vdso_;
}

std::shared_ptr<const Binary> AddressSpaces::open(const Space& space, const Mapping& mapping) {
  const int32_t process = space.thread;
  if (mapping.path == "[vdso]") return open_vdso(mapping);
  if (const auto known = binaries_.find(mapping.build_id); known != binaries_.end()) return known->second;
  if (!is_file(mapping)) return nullptr;

  std::vector<std::pair<std::string, std::string>> candidates{{process_root(process), mapping.proc_path(process)}};
  if (!mapping.is_deleted) {
    candidates.emplace_back(process_root(process), process_root(process) + mapping.path);
    for (const int32_t ancestor : space.ancestors)
      candidates.emplace_back(process_root(ancestor), process_root(ancestor) + mapping.path);
    candidates.emplace_back("", mapping.path);
  }
  for (const auto& [root, path] : candidates) {
    auto elf = ElfFile::try_open(files_.open(path), mapping.path);
    if (!elf || (!mapping.build_id.empty() && elf->build_id() != mapping.build_id)) continue;
    if (binaries_.size() > kMostOpenBinaries)
      std::erase_if(binaries_, [](const auto& entry) { return entry.second.use_count() == 1; });
    std::shared_ptr<const Binary>& binary = binaries_[identity_of(*elf)];
    if (!binary) binary = std::make_shared<Binary>(files_, RootedPath{root, mapping.path}, std::move(elf));
    return binary;
  }
  return nullptr;
}

CodeAddress AddressSpaces::locate(int32_t process, uint64_t address) {
  Space& space = spaces_[process];
  const auto after = space.regions.upper_bound(address);
  if (after == space.regions.begin() || address >= std::prev(after)->second.mapping.end) return {};
  Region& region = std::prev(after)->second;
  const Mapping& mapping = region.mapping;
  if (!region.binary) {
    const auto kept = kept_file(process, mapping);
    region.binary = kept ? kept : open(space, mapping);
  }

  const uint64_t file_offset = address - mapping.start + mapping.file_offset;
  if (const auto linked = *region.binary ? (*region.binary)->elf().address_of(file_offset) : std::nullopt)
    return {region.binary->get(), *linked, mapping.path};
  if (!space.jit_names) space.jit_names = std::make_shared<JitNames>(files_, process);
  if (const JitMap::Function* compiled = space.jit_names->find(address))
    return {nullptr, address - compiled->start, "[jit]", compiled->name};
  if (is_file(mapping)) return {nullptr, file_offset, mapping.path};
  return {nullptr, address, mapping.path.starts_with('[') ? std::string_view(mapping.path) : "[anonymous]"};
}

}  // namespace zond
