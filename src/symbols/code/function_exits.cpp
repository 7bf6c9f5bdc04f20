#include "symbols/code/function_exits.h"

#include <fmt/core.h>

#include <list>
#include <map>

#include "base/strings.h"
#include "symbols/code/call_targets.h"
#include "symbols/demangle.h"
#include "symbols/elf/function_search.h"

namespace zond {
namespace {

using ExitFlow = Instruction::Flow;

constexpr size_t kMostFollowedFunctions = 128;

// Of code whose end neither a symbol nor the unwind tables give.
constexpr uint64_t kLongestUnboundedCode = 4096;

struct UnreadableCode {
  std::string why;
};

// A probe in data would change it, and hand-written code keeps data among its instructions. So only what the flow
// reaches is taken for code, but in functions that a compiler has given a jump table or exception handlers.
class ExitWalk {
 public:
  // Without a finder it stays in the function.
  ExitWalk(BinaryFinder* finder, const FoundBinary& file, const std::set<uint64_t>& entries, const std::string& program)
      : finder_(finder), home_(*file.binary), entries_(entries), program_(program) {}

  Exits run(const FoundBinary& file, const ElfSymbol& function) {
    try {
      return walk(file, function);
    } catch (const UnreadableCode& unreadable) {
      return {.why_unknown = unreadable.why};
    }
  }

 private:
  Exits walk(const FoundBinary& file, const ElfSymbol& function) {
    function_ = &function;
    std::optional<CodeRange> range = home_.code_range_at(function.address);
    if (function.size != 0) range = {function.address, function.address + function.size, range && range->has_handlers};
    starts_.push_back({&add_part(file, function.address, range), function.address});
    while (!starts_.empty()) {
      const auto [part, address] = starts_.back();
      starts_.pop_back();
      follow(*part, address);
    }
    for (const ExitSite& site : exits_.sites) check_boundary(site);
    // There the unwind tables do not say which functions have handlers.
    exits_.may_return_unseen |= is_arm();
    return std::move(exits_);
  }

  struct Part {
    FoundBinary file;
    CodeRange range;
    bool is_bounded = false;
    bool is_swept = false;
    std::map<uint64_t, Instruction> decoded;
  };

  bool is_arm() const { return home_.architecture().instruction_set == InstructionSet::arm; }

  Part& add_part(const FoundBinary& file, uint64_t address, const std::optional<CodeRange>& range) {
    Part& part = parts_.emplace_back(
        Part{file, range.value_or(CodeRange{address, address + kLongestUnboundedCode}), range.has_value()});
    decode_from(part, part.range.start);
    // Go returns from a recovered panic by code that nothing jumps to.
    if (part.is_bounded && (part.range.has_handlers || file.binary->is_go())) sweep(part);
    return part;
  }

  static std::vector<Instruction> decode_from(Part& part, uint64_t address) {
    std::vector<Instruction> code = part.file.binary->instructions_in({address, part.range.end});
    for (const Instruction& instruction : code) part.decoded.emplace(instruction.address, instruction);
    return code;
  }

  void sweep(Part& part) {
    if (std::exchange(part.is_swept, true)) return;
    const std::vector<Instruction> code = decode_from(part, part.range.start);
    if (is_arm() || !part.is_bounded) throw UnreadableCode{"its code cannot be followed"};
    if (code.empty() || code.back().end() != part.range.end) throw UnreadableCode{"its code cannot be decoded"};
    for (auto at = code.rbegin(); at != code.rend(); ++at) starts_.push_back({&part, at->address});
  }

  // False where the code cannot be followed.
  bool go_to(const FoundBinary& file, uint64_t address) {
    const Binary& binary = *file.binary;
    exits_.jumps_to_itself |= &binary == &home_ && entries_.contains(address);
    for (Part& part : parts_) {
      const bool holds = part.is_bounded ? address >= part.range.start && address < part.range.end
                                         : part.decoded.contains(address) && !binary.code_range_at(address);
      if (part.file.binary != file.binary || !holds) continue;
      starts_.emplace_back(&part, address);
      return true;
    }
    const ElfSymbol* function = is_arm() ? binary.function_at(address) : nullptr;
    const bool may_be_thumb = is_arm() && (function == nullptr || function->is_thumb);
    if (parts_.size() == kMostFollowedFunctions || may_be_thumb || binary.elf().code_at(address).empty()) return false;
    Part& part = add_part(file, address, binary.code_range_at(address));
    starts_.emplace_back(&part, address);
    return true;
  }

  bool go_to_import(const FoundBinary& from, uint64_t slot) {
    const Import* import = from.binary->import_at(slot);
    if (import == nullptr) return false;
    if (import->address != 0) return go_to(from, import->address);
    std::vector<BinaryFinder::Definition> definitions{{from, {.address = import->resolver, .is_ifunc = true}}};
    if (import->resolver == 0) definitions = finder_->definitions_of(import->symbol, from, program_);
    std::vector<std::pair<FoundBinary, uint64_t>> targets;
    for (const auto& [file, symbol] : definitions) {
      const std::vector<ElfSymbol> bodies =
          symbol.is_ifunc ? implementations_of(*file.binary, symbol) : std::vector{symbol};
      if (bodies.empty()) return false;
      for (const ElfSymbol& body : bodies) targets.emplace_back(file, body.address);
      const ElfSymbol* resolver = import->resolver != 0 ? file.binary->function_at(import->resolver) : &symbol;
      exits_.imports.insert(
          fmt::format("{} in {}", resolver != nullptr ? resolver->name : "a function", base_name(file.binary->name())));
    }
    exits_.may_return_unseen = true;
    return !targets.empty() &&
           std::ranges::all_of(targets, [&](auto& target) { return go_to(target.first, target.second); });
  }

  void add_site(const Part& part, const Instruction& instruction) {
    if (!instruction.can_be_probed) throw UnreadableCode{"the kernel cannot probe an instruction that it ends with"};
    exits_.sites.push_back({part.file, instruction.address, instruction.flow == ExitFlow::leave,
                            &part != &parts_.front(), instruction.popped});
  }

  // A tail call has given up its frame, and a switch's table leads back into the function.
  static bool stays_in_function(const Part& part, const Instruction& jump) {
    const Binary& binary = *part.file.binary;
    const Architecture& architecture = binary.architecture();
    const Location frame = binary.frame_address_at(jump.address);
    if (jump.slot == 0 && frame.is_known() &&
        (frame.operand != architecture.fetch_register(architecture.stack_pointer) ||
         frame.offset != architecture.return_address_size())) {
      return true;
    }
    if (jump.flow != ExitFlow::table_jump || jump.reference == 0) return jump.flow == ExitFlow::table_jump;
    const ByteView table = binary.elf().image().substr(binary.elf().file_offset_of(jump.reference).value_or(0));
    return table.size() >= 8 && load<uint64_t>(table.data()) - part.range.start < part.range.end - part.range.start;
  }

  // A piece that the compiler has split off the function is still its own code.
  bool departs(const Part& part, const Instruction& jump) const {
    if (jump.target == 0) return true;
    if (jump.target - part.range.start < part.range.end - part.range.start && part.is_bounded) return false;
    const CallTarget target = target_of(home_, jump);
    if (!target.function) return static_cast<bool>(target);
    const std::string_view fragment = fragment_suffix(target.function->name);
    const bool is_own_part = !fragment.empty() && source_name(target.function->name) == source_name(function_->name);
    return target.function->address != function_->address && !is_own_part && !contains(fragment, ".cold");
  }

  void jump(Part& part, const Instruction& instruction) {
    if (instruction.target == 0 && stays_in_function(part, instruction)) return sweep(part);
    if (finder_ == nullptr && departs(part, instruction)) return exits_.departures.push_back(instruction);
    if (instruction.target != 0 ? go_to(part.file, instruction.target) : go_to_import(part.file, instruction.slot))
      return;
    // Only 32-bit ARM's kernel leaves out the hits of an instruction whose condition fails.
    if (instruction.is_conditional && !is_arm()) throw UnreadableCode{"it branches to code that cannot be followed"};
    add_site(part, instruction);
  }

  void follow(Part& part, uint64_t address) {
    const Binary& binary = *part.file.binary;
    const uint64_t start = address;
    bool runs_on = false;  // A call that ends a function does not come back, and padding is not run.
    while (address < part.range.end && (part.is_bounded || address == start || !binary.code_range_at(address))) {
      if (!part.decoded.contains(address)) decode_from(part, address);
      const auto found = part.decoded.find(address);
      if (found == part.decoded.end()) throw UnreadableCode{"its code cannot be decoded"};
      const Instruction& instruction = found->second;
      if (!reached_.emplace(std::pair(&binary, address), instruction.end()).second) return;
      const ExitFlow flow = instruction.flow;
      if (flow == ExitFlow::leave) {
        add_site(part, instruction);
      } else if (flow != ExitFlow::onward && flow != ExitFlow::call && flow != ExitFlow::trap) {
        jump(part, instruction);
      } else if (finder_ == nullptr && (flow == ExitFlow::call || instruction.slot != 0)) {
        exits_.departures.push_back(instruction);
      }
      if (flow != ExitFlow::onward && flow != ExitFlow::call && !instruction.is_conditional) return;
      runs_on = instruction.is_nop ? runs_on || !part.is_bounded : flow != ExitFlow::call;
      address = instruction.end();
    }
    if (runs_on && !go_to(part.file, address)) throw UnreadableCode{"its code cannot be followed"};
  }

  void check_boundary(const ExitSite& site) const {
    const Binary* binary = site.file.binary.get();
    const auto first = reached_.lower_bound({binary, site.address - std::min(site.address, kLongestInstruction)});
    const auto covers = [&](const auto& instruction) { return instruction.second > site.address; };
    if (std::any_of(first, reached_.find({binary, site.address}), covers))
      throw UnreadableCode{"its instructions overlap"};
  }

  BinaryFinder* finder_;
  const Binary& home_;
  const ElfSymbol* function_ = nullptr;
  const std::set<uint64_t>& entries_;
  const std::string& program_;
  std::list<Part> parts_;
  std::vector<std::pair<Part*, uint64_t>> starts_;
  std::map<std::pair<const Binary*, uint64_t>, uint64_t> reached_;  // each instruction's end
  Exits exits_;
};

}  // namespace

bool Exits::can_all_be_seen() const {
  return why_unknown.empty() && std::ranges::all_of(sites, [](auto& site) { return site.is_return; });
}

Exits find_exits(BinaryFinder& finder, const FoundBinary& file, const ElfSymbol& function,
                 const std::set<uint64_t>& entries, const std::string& program) {
  return ExitWalk(&finder, file, entries, program).run(file, function);
}

Exits find_own_exits(const FoundBinary& file, const ElfSymbol& function) {
  return ExitWalk(nullptr, file, {function.address}, "").run(file, function);
}

}  // namespace zond
