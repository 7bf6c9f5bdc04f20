#include "resolve/user/returns.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "resolve/user/user.h"
#include "symbols/code/call_sites.h"
#include "symbols/code/unwinding_sites.h"
#include "symbols/demangle.h"
#include "symbols/elf/go_binary.h"

namespace zond {
namespace {

constexpr size_t kMostExitPlaces = 20'000;

bool is_32_bit_arm(const Architecture& architecture) { return architecture.instruction_set == InstructionSet::arm; }

}  // namespace

bool is_go_code(const Binary& binary, const ElfSymbol& body) {
  return binary.is_go() && contains(body.name, ".") && !body.name.ends_with(".abi0");
}

std::vector<FetchArgument> key_arguments(const Architecture& architecture, bool is_in_go, const Operand& base) {
  if (!is_in_go) return {{kCallKeyField, base}};
  // A goroutine begins with the bottom and the top of its stack.
  const Operand goroutine = architecture.fetch_register(architecture.goroutine);
  return {{kCallKeyField, goroutine}, {kStackPointerField, base}, {kStackTopField, goroutine.load(8)}};
}

// Pointer authentication changes only the high half.
FetchArgument return_address(const Architecture& architecture, int64_t frame_offset, const Operand& base) {
  return {kReturnAddressField,
          architecture.link_register ? architecture.fetch_register(*architecture.link_register)
                                     : base.load(frame_offset - architecture.return_address_size()),
          "x32"};
}

UserReturn::UserReturn(const Question& question, BinaryFinder& finder, const FoundBinary& found, const ElfSymbol& body,
                       const std::set<uint64_t>& entries)
    : found_(found),
      architecture_(found.binary->architecture()),
      body_(body),
      is_go_code_(is_go_code(*found.binary, body)) {
  const ElfFile& elf = found.binary->elf();
  if (body.address == elf.entry_point() || body.name == "__restore_rt" ||
      contains(fragment_suffix(body.name), ".cold")) {
    why_none_ = "it is jumped to, not called";
  } else if (is_go_code_ && is_32_bit_arm(architecture_)) {
    why_none_ = "zond cannot tell goroutines apart on 32-bit ARM";
  } else if (is_go_code_ && !go_uses_registers(elf)) {
    why_none_ = "telling goroutines apart needs Go 1.18 or later";
  } else {
    exits_ = find_exits(finder, found, body, entries, question.program());
    uses_return_probe_ = question.consent.unsafe_returns && can_have_return_probe() &&
                         (!exits_.can_all_be_seen() || !exits_.imports.empty());
  }
}

// It is certain to crash Go, which moves its stacks, and on 32-bit ARM a caller in Thumb code.
bool UserReturn::can_have_return_probe() const { return !found_.binary->is_go() && !is_32_bit_arm(architecture_); }

Operand UserReturn::result_operand() const {
  return uses_return_probe_ ? Operand::result() : architecture_.fetch_register(architecture_.result_register);
}

void UserReturn::add_to(Site& site, const Location& frame, Findings& findings) const {
  add_keys(site, frame);
  site.jumps_to_itself = exits_.jumps_to_itself;
  if (uses_return_probe_) {
    // The kernel replaces the return address when the probe fires, so it must be where that is still on top.
    site.return_place = place_in(found_, probe_address_at(*found_.binary, body_.address), findings);
    return findings.note(site.name + " has a return probe, which can crash any process that runs it");
  }
  site.may_return_unseen = exits_.may_return_unseen;
  add_instructions(site, findings);
  add_notes(site.name, findings);
}

void UserReturn::add_keys(Site& site, const Location& frame) const {
  site.pairing = is_go_code_ ? ProbeEvent::Pairing::by_goroutine : ProbeEvent::Pairing::by_frame;
  site.entry_key.offset = frame.offset;
  site.exit_key.offset = uses_return_probe_ ? 0 : architecture_.return_address_size();
  site.entry_key.arguments = key_arguments(architecture_, is_go_code_, frame.operand);
  site.exit_key.arguments = key_arguments(architecture_, is_go_code_, Operand::stack_pointer());
  if (!is_go_code_ && !is_32_bit_arm(architecture_) && !uses_return_probe_)
    site.entry_key.arguments.push_back(return_address(architecture_, site.entry_key.offset, frame.operand));
}

void UserReturn::add_instructions(Site& site, Findings& findings) const {
  std::vector<ExitSite> sites = exits_.sites;
  // An exit needs some place. At the entry it gives up on each call at once or, being off by a byte, ends none.
  if (sites.empty()) {
    sites.push_back({.file = found_,
                     .address = probe_address_at(*found_.binary, entry_address_of(*found_.binary, body_)),
                     .is_return = false,
                     .popped = exits_.why_unknown.empty() ? 1U : 0U});
  }
  if ((findings.exit_places += sites.size()) > kMostExitPlaces) {
    throw TooManySites(fmt::format("the functions to be timed have more than {} return instructions", kMostExitPlaces),
                       "narrow the pattern");
  }
  const auto any = [&](auto test) { return std::ranges::any_of(sites, test); };
  const bool some_pop = any([](const ExitSite& exit) { return exit.popped != 0; });
  const bool some_leave = any([](const ExitSite& exit) { return !exit.is_return; });
  const bool some_are_shared = site.entry_key.arguments.back().name == kReturnAddressField &&
                               any([](const ExitSite& exit) { return exit.is_shared; });
  for (const ExitSite& exit : sites) {
    auto& [place, arguments] = site.exit_instructions.emplace_back();
    place = place_in(exit.file, exit.address, findings);
    if (some_pop) arguments.push_back({kPoppedField, Operand::constant(exit.popped)});
    // It is the guard of the exit's values, where any plausible pointer passes.
    if (some_leave) arguments.push_back({kHasReturnedField, Operand::constant(exit.is_return ? 4096 : 0)});
    // In the function itself the frame is enough, and another tool's return probe may have replaced the address.
    if (some_are_shared) {
      arguments.push_back(exit.is_shared ? return_address(architecture_, site.exit_key.offset, Operand::stack_pointer())
                                         : FetchArgument{kReturnAddressField, Operand::constant(0), "x32"});
    }
  }
  if (some_leave) site.exit_guard = kHasReturnedField;
}

void UserReturn::add_notes(const std::string& name, Findings& findings) const {
  const std::string option =
      can_have_return_probe() ? ". --unsafe-returns times them, and can crash any process that runs the function" : "";
  if (!exits_.why_unknown.empty()) {
    findings.note(fmt::format("calls of {} are counted, but not timed: {}{}", name, exits_.why_unknown, option));
  } else if (!exits_.can_all_be_seen()) {
    findings.note(fmt::format(
        "{} can end by a jump that zond cannot follow, as through a pointer: those calls are counted, but not timed{}",
        name, option));
  }
  if (exits_.imports.empty()) return;
  findings.note(fmt::format("{} can end in {}, so every return from there has the cost of a probe", name,
                            join(exits_.imports, " or ")));
}

void resolve_unwinding(const Resolving& resolving, BinaryFinder& finder, const FoundBinary& found) {
  if (found.binary->is_go() || is_32_bit_arm(found.binary->architecture())) return;
  const auto add_place = [&](const FoundBinary& file, uint64_t address, UnwindingStep step) {
    resolving.resolved.unwinding.push_back({place_in(file, address, resolving.findings),
                                            {{kCallKeyField, Operand::stack_pointer()},
                                             {kUnwindingStepField, Operand::constant(static_cast<uint8_t>(step))}}});
  };
  for (const FoundBinary& file : finder.runtime_of(found, resolving.question.program())) {
    const UnwindingSites sites = unwinding_sites_of(*file.binary);
    for (const uint64_t address : sites.beginnings) add_place(file, address, UnwindingStep::begins);
    for (const uint64_t address : sites.exception_landings) add_place(file, address, UnwindingStep::exception_lands);
    for (const uint64_t address : sites.longjmp_landings) add_place(file, address, UnwindingStep::longjmp_lands);
  }
}

}  // namespace zond
