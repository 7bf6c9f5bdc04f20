#include "plan/user_returns.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "plan/uprobe_sites.h"
#include "symbols/code/call_sites.h"
#include "symbols/code/unwinding_sites.h"
#include "symbols/demangle.h"
#include "symbols/elf/go_binary.h"

namespace zond {
namespace {

constexpr size_t kMostExitPlaces = 20'000;

std::string constant_operand(uint64_t number) { return fmt::format("\\{}", number); }

bool is_32_bit_arm(const Architecture& architecture) { return architecture.instruction_set == InstructionSet::arm; }

// Pointer authentication changes only the high half.
std::string return_address_operand(const Architecture& architecture, const CallKey& frame, const std::string& base) {
  if (architecture.link_register) return architecture.fetch_register(*architecture.link_register) + ":x32";
  return fmt::format("{:+}({}):x32", frame.offset - architecture.return_address_size(), base);
}

}  // namespace

UserReturn::UserReturn(const Request& request, BinaryFinder& finder, const FoundBinary& found, const ElfSymbol& body,
                       const std::set<uint64_t>& entries)
    : found_(found),
      architecture_(found.binary->architecture()),
      body_(body),
      is_go_code_(found.binary->is_go() && contains(body.name, ".") && !body.name.ends_with(".abi0")) {
  const ElfFile& elf = found.binary->elf();
  if (body.address == elf.entry_point() || body.name == "__restore_rt" ||
      contains(fragment_suffix(body.name), ".cold")) {
    why_none_ = "it is jumped to, not called";
  } else if (is_go_code_ && is_32_bit_arm(architecture_)) {
    why_none_ = "zond cannot tell goroutines apart on 32-bit ARM";
  } else if (is_go_code_ && !go_uses_registers(elf)) {
    why_none_ = "telling goroutines apart needs Go 1.18 or later";
  } else {
    exits_ = find_exits(finder, found, body, entries, request.program);
    uses_return_probe_ =
        request.unsafe_returns && can_have_return_probe() && (!exits_.can_all_be_seen() || !exits_.imports.empty());
  }
}

// It is certain to crash Go, which moves its stacks, and on 32-bit ARM a caller in Thumb code.
bool UserReturn::can_have_return_probe() const { return !found_.binary->is_go() && !is_32_bit_arm(architecture_); }

std::string UserReturn::result_operand() const {
  return uses_return_probe_ ? "$retval" : architecture_.fetch_register(architecture_.result_register);
}

void UserReturn::add_to(ProbeSite& site, const Location& frame, Selection& selection) const {
  add_keys(site, frame);
  site.jumps_to_itself = exits_.jumps_to_itself;
  if (uses_return_probe_) {
    // The kernel replaces the return address when the probe fires, so it must be where that is still on top.
    site.return_place = uprobe_place(found_, probe_address_at(*found_.binary, body_.address), selection);
    return selection.note(site.name + " has a return probe, which can crash any process that runs it");
  }
  site.may_return_unseen = exits_.may_return_unseen;
  add_instructions(site, selection);
  add_notes(site.name, selection);
}

void UserReturn::add_keys(ProbeSite& site, const Location& frame) const {
  site.pairing = is_go_code_ ? ProbeEvent::Pairing::by_goroutine : ProbeEvent::Pairing::by_frame;
  site.entry_key.offset = frame.offset;
  site.exit_key.offset = uses_return_probe_ ? 0 : architecture_.return_address_size();
  for (const auto& [key, base] : {std::pair(&site.entry_key, frame.operand), {&site.exit_key, "$stack"}}) {
    key->arguments = {{kCallKeyField, base}};
    if (!is_go_code_) continue;
    // A goroutine begins with the bottom and the top of its stack.
    const std::string goroutine = architecture_.fetch_register(architecture_.goroutine);
    key->arguments = {
        {kCallKeyField, goroutine}, {kStackPointerField, base}, {kStackTopField, "+8(" + goroutine + ")"}};
  }
  if (!is_go_code_ && !is_32_bit_arm(architecture_) && !uses_return_probe_) {
    site.entry_key.arguments.push_back(
        {kReturnAddressField, return_address_operand(architecture_, site.entry_key, frame.operand)});
  }
}

void UserReturn::add_instructions(ProbeSite& site, Selection& selection) const {
  std::vector<ExitSite> sites = exits_.sites;
  // An exit needs some place. At the entry it gives up on each call at once or, being off by a byte, ends none.
  if (sites.empty()) {
    sites.push_back({.file = found_,
                     .address = probe_address_at(*found_.binary, entry_address_of(*found_.binary, body_)),
                     .is_return = false,
                     .popped = exits_.why_unknown.empty() ? 1U : 0U});
  }
  if ((selection.exit_places += sites.size()) > kMostExitPlaces) {
    throw TooManySites(fmt::format("the functions to be timed have more than {} return instructions", kMostExitPlaces),
                       "narrow the pattern");
  }
  const auto any = [&](auto test) { return std::any_of(sites.begin(), sites.end(), test); };
  const bool some_pop = any([](const ExitSite& exit) { return exit.popped != 0; });
  const bool some_leave = any([](const ExitSite& exit) { return !exit.is_return; });
  const bool some_are_shared = site.entry_key.arguments.back().name == kReturnAddressField &&
                               any([](const ExitSite& exit) { return exit.is_shared; });
  for (const ExitSite& exit : sites) {
    auto& arguments =
        site.exit_instructions.emplace_back(ProbePlace{uprobe_place(exit.file, exit.address, selection)}).arguments;
    if (some_pop) arguments.push_back({kPoppedField, constant_operand(exit.popped)});
    // It is the guard of the exit's values, where any plausible pointer passes.
    if (some_leave) arguments.push_back({kHasReturnedField, constant_operand(exit.is_return ? 4096 : 0)});
    // In the function itself the frame is enough, and another tool's return probe may have replaced the address.
    if (some_are_shared) {
      arguments.push_back({kReturnAddressField, exit.is_shared
                                                    ? return_address_operand(architecture_, site.exit_key, "$stack")
                                                    : constant_operand(0) + ":x32"});
    }
  }
  if (some_leave) site.exit_guard = kHasReturnedField;
}

void UserReturn::add_notes(const std::string& name, Selection& selection) const {
  const std::string option =
      can_have_return_probe() ? ". --unsafe-returns times them, and can crash any process that runs the function" : "";
  if (!exits_.why_unknown.empty()) {
    selection.note(fmt::format("calls of {} are counted, but not timed: {}{}", name, exits_.why_unknown, option));
  } else if (!exits_.can_all_be_seen()) {
    selection.note(fmt::format(
        "{} can end by a jump that zond cannot follow, as through a pointer: those calls are counted, but not timed{}",
        name, option));
  }
  if (exits_.imports.empty()) return;
  selection.note(fmt::format("{} can end in {}, so every return from there has the cost of a probe", name,
                             join(exits_.imports, " or ")));
}

void select_unwinding(const Request& request, BinaryFinder& finder, const FoundBinary& found, Selection& selection) {
  if (found.binary->is_go() || is_32_bit_arm(found.binary->architecture())) return;
  auto& probes = selection.dynamic_probes;
  const auto add_place = [&](const FoundBinary& file, uint64_t address, UnwindingStep step) {
    const ProbePlace place{
        uprobe_place(file, address, selection),
        {{kCallKeyField, "$stack"}, {kUnwindingStepField, constant_operand(static_cast<uint8_t>(step))}}};
    const auto known = std::find_if(probes.begin(), probes.end(),
                                    [](const DynamicProbe& probe) { return probe.event.event == kUnwindingEvent; });
    if (known != probes.end()) return add_place_to(*known, place);
    if (!selection.event_names.insert(kUnwindingEvent).second) return;
    probes.push_back({.event = {.event = kUnwindingEvent, .role = ProbeEvent::Role::context},
                      .place = place.place,
                      .arguments = place.arguments,
                      .is_optional = true,
                      .is_user = true});
  };
  for (const FoundBinary& file : finder.runtime_of(found, request.program)) {
    const UnwindingSites sites = unwinding_sites_of(*file.binary);
    for (const uint64_t address : sites.beginnings) add_place(file, address, UnwindingStep::begins);
    for (const uint64_t address : sites.exception_landings) add_place(file, address, UnwindingStep::exception_lands);
    for (const uint64_t address : sites.longjmp_landings) add_place(file, address, UnwindingStep::longjmp_lands);
  }
}

}  // namespace zond
