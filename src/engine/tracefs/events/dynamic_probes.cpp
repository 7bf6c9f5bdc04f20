#include "engine/tracefs/events/dynamic_probes.h"

#include <fmt/format.h>

#include "engine/site_events.h"
#include "resolve/kernel/values.h"

namespace zond {
namespace {

// A definition is split at spaces and cut at '#', and has no quoting.
std::string path_in_definitions(const std::string& path, std::vector<std::string>& held) {
  const auto is_plain = [](char c) { return is_identifier_char(c) || contains("/.-+@~=,", {&c, 1}); };
  if (std::ranges::all_of(path, is_plain)) return path;
  if (!includes(held, path)) held.push_back(path);
  return fmt::format("/proc/self/fd/{}", kFirstHeldDescriptor + (std::ranges::find(held, path) - held.begin()));
}

ProbePlace spell(const Selecting& selecting, const Place& place, std::vector<FetchArgument> arguments) {
  const auto* code = std::get_if<UserCode>(&place);
  if (code == nullptr) return {place_text(std::get<KernelCode>(place)), std::move(arguments)};
  return {fmt::format("{}:{:#x}{}", path_in_definitions(code->path, selecting.selection.held_files), code->offset,
                      code->semaphore != 0 ? fmt::format("({:#x})", code->semaphore) : ""),
          relative_to_place(std::move(arguments), *code, selecting.kernel.sources->architecture())};
}

void check_lengths(const std::vector<FetchArgument>& arguments) {
  for (const FetchArgument& argument : arguments) {
    const std::string definition = definition_of(argument);
    if (!argument.value || definition.size() <= kLongestKernelName) continue;
    throw UsageError(fmt::format("'{}' follows too many pointers for the kernel", argument.typed),
                     fmt::format("it comes to {}, and at most {} characters fit", definition, kLongestKernelName));
  }
}

// The entry or the exit of a site, as a probe, or a probe on each of its return instructions.
void add_probe(const Selecting& selecting, const Probe& probe, const Site& site, bool is_exit, ProbeEvent event) {
  std::vector<FetchArgument> arguments = is_exit ? site.at_exit : site.at_entry;
  const bool is_paired = event.role != ProbeEvent::Role::hit;
  event.system = selecting.session.name;
  event.event = new_event_name(site.name, is_paired && is_exit ? "_return" : "", selecting.selection.event_names);
  std::erase_if(arguments, [](const FetchArgument& argument) { return argument.operand.empty(); });
  if (is_paired && site.pairing != ProbeEvent::Pairing::by_task) {
    const CallKey& key = is_exit ? site.exit_key : site.entry_key;
    arguments.insert(arguments.end(), key.arguments.begin(), key.arguments.end());
  }
  std::vector<ProbePlace> places;
  for (FetchPlace exit : is_exit ? site.exit_instructions : std::vector<FetchPlace>()) {
    exit.arguments.insert(exit.arguments.begin(), arguments.begin(), arguments.end());
    places.push_back(spell(selecting, exit.place, exit.arguments));
  }
  if (places.empty())
    places.push_back(spell(selecting, is_exit ? site.return_place.value_or(site.place) : site.place, arguments));
  selecting.selection.dynamic_probes.push_back({.event = std::move(event),
                                                .place = places[0].place,
                                                .at_return = is_exit && site.exit_instructions.empty(),
                                                .max_active = probe.raw ? probe.raw->max_active : std::nullopt,
                                                .arguments = places[0].arguments,
                                                .is_optional = site.is_optional,
                                                .refusal_hint = site.refusal_hint,
                                                .is_user = site.is_user(),
                                                .more_places = {places.begin() + 1, places.end()}});
}

void add_place_to(DynamicProbe& probe, const ProbePlace& place) {
  const auto is_same = [&](const ProbePlace& known) { return known.place == place.place; };
  if (place.place != probe.place && std::ranges::none_of(probe.more_places, is_same))
    probe.more_places.push_back(place);
}

// What must be the same for the kernel, and for the analyses, to take two probes as one event.
bool are_alike(const DynamicProbe& a, const DynamicProbe& b) {
  const auto is_same = [](auto& x, auto& y) { return x.name == y.name && x.type == y.type; };
  return a.at_return == b.at_return && a.event.role == b.event.role && a.event.condition == b.event.condition &&
         a.event.is_silent == b.event.is_silent && a.event.pairing == b.event.pairing &&
         a.event.key_offset == b.event.key_offset && a.event.values == b.event.values &&
         a.event.graph == b.event.graph && std::ranges::equal(a.arguments, b.arguments, is_same);
}

void absorb(DynamicProbe& kept, const DynamicProbe& other) {
  kept.event.jumps_to_itself |= other.event.jumps_to_itself;
  kept.event.may_return_unseen |= other.event.may_return_unseen;
  kept.event.places.insert(kept.event.places.end(), other.event.places.begin(), other.event.places.end());
  add_place_to(kept, {other.place, other.arguments});
  for (const ProbePlace& place : other.more_places) add_place_to(kept, place);
}

}  // namespace

std::string place_text(const KernelCode& code) {
  if (!code.awaited_module.empty()) return fmt::format("{}:{}+{}", code.awaited_module, code.symbol, code.offset);
  if (code.symbol.empty()) return fmt::format("{:#x}", code.offset);
  return code.offset == 0 ? code.symbol : fmt::format("{}+{:#x}", code.symbol, code.offset);
}

std::string definition_of(const FetchArgument& argument) {
  return argument.operand.text() + (argument.type.empty() ? "" : ":" + argument.type);
}

bool add_events(const Selecting& selecting, const Probe& probe, const Site& site, const SyscallEvents& syscall) {
  Selection& selection = selecting.selection;
  check_lengths(site.at_entry);
  check_lengths(site.at_exit);
  if (std::ranges::any_of(site.at_entry, [](auto& argument) { return argument.value && argument.value->is_path; }))
    add_helper_probe(selecting, kPathCopyEvent, path_copies(selecting.kernel), true);

  if (!selection.site_keys.insert(identity_of(probe, site)).second) return false;

  // The kernel runs the probe defined last first, and at one place the entry must come before the exit.
  for (const bool is_exit : {true, false}) {
    if (!(is_exit ? site.needs_exit : site.needs_entry)) continue;
    ProbeEvent event = event_of(probe, site, is_exit, selection.site_keys.size());
    event.event = is_exit ? syscall.exit : syscall.entry;
    if (event.event.empty()) {
      add_probe(selecting, probe, site, is_exit, std::move(event));
    } else {
      event.system = "syscalls";
      selection.static_events.push_back({std::move(event)});
    }
  }
  return true;
}

void add_helper_probe(const Selecting& selecting, const char* event, const std::vector<FetchPlace>& places,
                      bool at_return) {
  std::vector<DynamicProbe>& probes = selecting.selection.dynamic_probes;
  for (const auto& [place, arguments] : places) {
    ProbePlace spelt = spell(selecting, place, arguments);
    std::erase_if(spelt.arguments, [](const FetchArgument& argument) { return argument.operand.empty(); });
    const auto known =
        std::ranges::find_if(probes, [&](const DynamicProbe& probe) { return probe.event.event == event; });
    if (known != probes.end()) {
      add_place_to(*known, spelt);
    } else if (selecting.selection.event_names.insert(event).second) {
      probes.push_back({.event = helper_event(selecting.session.name, event, arguments),
                        .place = spelt.place,
                        .at_return = at_return,
                        .arguments = spelt.arguments,
                        .is_optional = true,
                        .is_user = std::holds_alternative<UserCode>(place)});
    }
  }
}

void merge_like_probes(Selection& selection, size_t first) {
  auto& probes = selection.dynamic_probes;
  std::vector<DynamicProbe> kept;
  std::multimap<std::string, std::pair<size_t, size_t>> calls;  // by name: where each is in `kept`, and its length
  for (size_t start = first, end = first; start < probes.size(); start = end) {
    while (end < probes.size() && probes[end].event.call == probes[start].event.call) ++end;
    auto [like, none] = calls.equal_range(probes[start].event.name);
    like = std::find_if(like, none, [&](const auto& call) {
      const DynamicProbe* known = &kept[call.second.first];
      return std::equal(known, known + call.second.second, probes.data() + start, probes.data() + end, are_alike);
    });
    if (like == none) {
      calls.emplace(probes[start].event.name, std::pair(kept.size(), end - start));
      kept.insert(kept.end(), probes.data() + start, probes.data() + end);
      continue;
    }
    for (size_t i = start; i < end; ++i) absorb(kept[like->second.first + i - start], probes[i]);
  }
  probes.resize(first);
  probes.insert(probes.end(), kept.begin(), kept.end());
}

}  // namespace zond
