#include <algorithm>
#include <utility>

#include "engine/bpf/site.h"
#include "symbols/values/value_resolver.h"

namespace zond::bpf {
namespace {

using Read = SystemCallRead;

constexpr size_t kMostReadsInMemory = 48;
constexpr uint16_t kLongestListedText = 256;

// Takes off the operand what leads to an argument or to the result, and says which that is.
std::optional<uint8_t> take_word(Operand& operand, const Hook& entry, const Architecture& architecture) {
  if (operand.base == Operand::Base::result) return kResultWord;
  if (operand.base == Operand::Base::entry_field)
    operand = operand.based_on(std::ranges::find(entry.arguments, operand.name, &FetchArgument::name)->operand);
  const auto offsets = architecture.syscall_argument_offsets;
  if (operand.loads.empty() || operand.name != architecture.registers[architecture.argument_registers[0]])
    return std::nullopt;
  const auto found = std::ranges::find(offsets, operand.loads.front().offset);
  operand.loads.erase(operand.loads.begin());
  return found != offsets.end() ? std::optional<uint8_t>(found - offsets.begin()) : std::nullopt;
}

std::optional<Read> read_for(FetchArgument argument, const Field& field, const Hook& entry,
                             const Architecture& architecture) {
  const FetchType type = FetchType::of(argument);
  const auto word = take_word(argument.operand, entry, architecture);
  const std::vector<Operand::Load>& loads = argument.operand.loads;
  const auto is_near = [](const Operand::Load& load) { return std::in_range<int16_t>(load.offset); };
  if (!word || loads.size() > 2 || !std::ranges::all_of(loads, is_near)) return std::nullopt;
  if (is_path_type(argument.type) && (argument.type != kDescriptorType || !loads.empty())) return std::nullopt;
  Read read{.argument = *word, .field = field};
  if (argument.type == kDescriptorType) read.kind = Read::Kind::descriptor;
  if (loads.empty()) return read;
  read.kind = type.shape == FetchType::Shape::text ? Read::Kind::text : Read::Kind::bytes;
  read.offset = static_cast<int16_t>(loads.back().offset);
  if (loads.size() == 2) read.pointer_offset = loads.front().offset;
  read.size = read.kind == Read::Kind::text ? (read.pointer_offset ? kLongestListedText : kLongestText)
              : type.most_bytes != 0        ? type.most_bytes
                                            : field.size;
  return read;
}

}  // namespace

std::optional<std::vector<Read>> system_call_reads(const ProbedSite& site, const Architecture& architecture) {
  std::vector<Read> reads;
  for (const bool is_of_exit : {false, true}) {
    if (is_of_exit && !site.exit) break;
    for (const FetchArgument& argument : (is_of_exit ? site.exit_hooks.front() : site.hook).arguments) {
      const Field& field = *(is_of_exit ? *site.exit : site.first).format.find(argument.name);
      const auto read = read_for(argument, field, site.hook, architecture);
      if (!read) return std::nullopt;
      reads.emplace_back(*read).is_of_exit = is_of_exit;
    }
  }
  // The program takes the descriptors first, each in code of its own, and has nothing to do for a word.
  std::ranges::stable_sort(reads, {}, [](const Read& read) {
    return read.kind == Read::Kind::descriptor ? 0 : read.kind == Read::Kind::word ? 2 : 1;
  });
  const auto count = [&](const auto& is_such) { return static_cast<size_t>(std::ranges::count_if(reads, is_such)); };
  const bool fits = count([](auto& read) { return read.kind == Read::Kind::descriptor && !read.is_of_exit; }) <= 2 &&
                    count([](auto& read) { return read.kind == Read::Kind::descriptor && read.is_of_exit; }) <= 1 &&
                    count([](auto& read) { return read.kind != Read::Kind::word; }) <= kMostReadsInMemory;
  return fits ? std::optional(reads) : std::nullopt;
}

}  // namespace zond::bpf
