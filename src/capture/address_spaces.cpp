#include "capture/address_spaces.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

namespace zond {
namespace {

constexpr size_t kMostAncestors = 4;
constexpr size_t kMostOpenBinaries = 256;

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

void AddressSpaces::read_from_proc(int32_t process) {
  Space& space = spaces_[process];
  for (const Mapping& mapping : parse_memory_map(files_.read(fmt::format("/proc/{}/maps", process)).value_or("")))
    add(space, mapping);
}

void AddressSpaces::apply(const PerfRecord& record) {
  if (const auto* mapping = std::get_if<Mapping>(&record.what)) {
    add(spaces_[record.process], *mapping);
  } else if (const auto* fork = std::get_if<PerfRecord::Fork>(&record.what)) {
    Space child;
    if (const auto parent = spaces_.find(fork->parent); parent != spaces_.end()) child = parent->second;
    child.ancestors.insert(child.ancestors.begin(), fork->parent);
    child.ancestors.resize(std::min(child.ancestors.size(), kMostAncestors));
    spaces_[record.process] = std::move(child);
  } else if (std::holds_alternative<PerfRecord::Exec>(record.what)) {
    spaces_[record.process].regions.clear();
  } else if (std::holds_alternative<PerfRecord::Exit>(record.what)) {
    spaces_.erase(record.process);
  }
}

std::shared_ptr<const Binary> AddressSpaces::open(int32_t process, const Space& space, const Mapping& mapping) {
  if (const auto known = binaries_.find(mapping.build_id); known != binaries_.end()) return known->second;
  if (!mapping.path.starts_with('/')) return nullptr;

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
  if (!spaces_.contains(process)) read_from_proc(process);
  Space& space = spaces_[process];
  const auto after = space.regions.upper_bound(address);
  if (after == space.regions.begin() || address >= std::prev(after)->second.mapping.end) return {};
  Region& region = std::prev(after)->second;
  const Mapping& mapping = region.mapping;
  if (!region.binary) region.binary = open(process, space, mapping);

  const bool is_file = mapping.path.starts_with('/') && mapping.path != "//anon";
  if (!is_file)
    return {nullptr, address, mapping.path.starts_with('[') ? std::string_view(mapping.path) : "[anonymous]"};
  const uint64_t file_offset = address - mapping.start + mapping.file_offset;
  const auto linked = *region.binary ? (*region.binary)->elf().address_of(file_offset) : std::nullopt;
  return {linked ? region.binary->get() : nullptr, linked.value_or(file_offset), mapping.path};
}

}  // namespace zond
