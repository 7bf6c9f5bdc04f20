#include "capture/process_widths.h"

#include "base/strings.h"

namespace zond {
namespace {

// The auxiliary vector is pairs of the program's words, each a small type and a value. In a 32-bit one, 64 bits take
// in the value too.
bool has_32_bit_words(ByteView auxv, bool big_endian) {
  for (size_t at = 0; at + 8 <= auxv.size(); at += 16) {
    if (load<uint64_t>(auxv.data() + at, needs_swap(big_endian)) > UINT32_MAX) return true;
  }
  return false;
}

}  // namespace

wire::FileQuery process_widths_query() { return {"/proc/*/auxv"}; }

std::string list_process_widths(Agent& agent, const Files& files) {
  std::vector<Tid> processes;
  std::vector<const char*> widths;
  for (const std::string& path : files.matching(process_widths_query().path)) {
    const auto process = parse_number<Tid>(split(path, '/')[2]);
    const std::string& auxv = files.content(path);
    if (!process || auxv.empty()) continue;
    processes.push_back(*process);
    widths.push_back(has_32_bit_words(auxv, agent.welcome().big_endian) ? " 32\n" : " 64\n");
  }
  processes = traced_ids_of(agent, std::move(processes), true);
  std::string lines;
  for (size_t i = 0; i < processes.size(); ++i) lines += std::to_string(processes[i]) + widths[i];
  return lines;
}

}  // namespace zond
