#include "symbols/sysroot.h"

#include <elf.h>
#include <unistd.h>

#include <filesystem>

#include "symbols/elf/elf_file.h"
#include "symbols/file_source.h"

namespace zond {
namespace {

std::unique_ptr<ElfFile> open_if_elf(const std::string& path) {
  Fd file = LocalFiles().open(path);
  char magic[SELFMAG];
  const bool is_elf = ::pread(file.get(), magic, SELFMAG, 0) == SELFMAG && std::string_view(magic, SELFMAG) == ELFMAG;
  return is_elf ? ElfFile::try_open(std::move(file), path) : nullptr;
}

}  // namespace

void Sysroot::index_all() {
  namespace fs = std::filesystem;
  by_build_id_.emplace();
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder_, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    const auto elf = open_if_elf(entry->path());
    if (elf && elf->has_dwarf()) (*by_build_id_)[elf->build_id()] = entry->path();
    if (elf && elf->section(".symtab")) by_build_id_->try_emplace(elf->build_id(), entry->path());
  }
}

Fd Sysroot::open(const std::string& build_id, const std::string& path) {
  // Where Buildroot, Yocto and Debian put them. Only then is the whole tree read.
  const std::string name(base_name(path));
  for (const std::string& usual :
       {path, path.substr(0, path.size() - name.size()) + ".debug/" + name,
        "/usr/lib/debug/.build-id/" + build_id.substr(0, 2) + "/" + build_id.substr(2) + ".debug"}) {
    const auto elf = open_if_elf(folder_ + usual);
    if (elf && elf->has_dwarf() && elf->build_id() == build_id) return LocalFiles().open(folder_ + usual);
  }
  if (!by_build_id_) index_all();
  const auto found = by_build_id_->find(build_id);
  return found != by_build_id_->end() ? LocalFiles().open(found->second) : Fd();
}

}  // namespace zond
