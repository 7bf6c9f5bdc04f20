#include "symbols/elf/load_address.h"

#include <gelf.h>

#include <algorithm>

#include "symbols/elf/memory_map.h"

namespace zond {
namespace {

std::vector<GElf_Phdr> program_headers_of(const ElfFile& elf) {
  std::vector<GElf_Phdr> headers;
  for (GElf_Phdr header; ::gelf_getphdr(elf.handle(), static_cast<int>(headers.size()), &header) != nullptr;)
    headers.push_back(header);
  return headers;
}

}  // namespace

std::optional<uint64_t> load_bias_in_process(FileSource& files, const Binary& binary, int32_t process) {
  const std::vector<GElf_Phdr> headers = program_headers_of(binary.elf());
  const auto code = std::ranges::find_if(
      headers, [](const GElf_Phdr& header) { return header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0; });
  if (code == headers.end()) return std::nullopt;
  const std::string maps = files.read("/proc/" + std::to_string(process) + "/maps").value_or("");
  const std::string path = resolve_links(files, binary.path()).path;
  for (const Mapping& mapping : parse_memory_map(maps)) {
    const uint64_t within = code->p_offset - mapping.file_offset;
    if (mapping.path == path && within < mapping.end - mapping.start) return mapping.start + within - code->p_vaddr;
  }
  return std::nullopt;
}

std::optional<uint64_t> load_bias_without_randomisation(const ElfFile& elf) {
  constexpr uint64_t kTwoThirdsOfUserSpace = 0x5555'5555'4aaa;
  GElf_Ehdr header;
  if (::gelf_getehdr(elf.handle(), &header) != nullptr && header.e_type == ET_EXEC) return 0;
  uint64_t alignment = 4096;
  bool has_interpreter = false;
  for (const GElf_Phdr& segment : program_headers_of(elf)) {
    if (segment.p_type == PT_LOAD) alignment = std::max(alignment, segment.p_align);
    has_interpreter = has_interpreter || segment.p_type == PT_INTERP;
  }
  return has_interpreter ? std::optional(kTwoThirdsOfUserSpace & ~(alignment - 1)) : std::nullopt;
}

}  // namespace zond
