#include "engine/bpf/selection.h"

#include <fmt/format.h>

#include "engine/bpf/suitability.h"
#include "engine/engine.h"
#include "engine/perf/perf.h"
#include "engine/site_events.h"
#include "resolve/kernel/kernel.h"

namespace zond::bpf {
namespace {

using Output = ProbedSite::Output;
using Node = BoundCondition::Node;

// Whether a call that never returns cannot pass.
bool fails_without_exit(const Node& node) {
  if (node.kind == Condition::Kind::comparison) return node.source == BoundCondition::Source::event;
  if (node.kind == Condition::Kind::negation) return false;
  return node.kind == Condition::Kind::all_of ? std::ranges::any_of(node.operands, fails_without_exit)
                                              : std::ranges::all_of(node.operands, fails_without_exit);
}

// The stack is always there. Any other page may have to be brought in, for which a program cannot wait.
bool may_fault(const FetchArgument& argument, const Architecture& architecture) {
  const Operand& operand = argument.operand;
  if (operand.base == Operand::Base::entry_field) return false;  // The call has just filled it in.
  const bool is_on_stack = operand.base == Operand::Base::stack_pointer || operand.base == Operand::Base::stack_slot ||
                           operand.name == architecture.registers[architecture.stack_pointer];
  return operand.loads.size() > (is_on_stack && operand.base != Operand::Base::stack_slot ? 1 : 0);
}

bool is_path(const FetchArgument& argument) { return argument.value && argument.value->is_path; }

// Leaves only the values of those names, and what they are made from.
void keep_only(const std::vector<std::string>& names, std::vector<FetchArgument>& arguments) {
  std::vector<std::string> fields;
  for (const FetchArgument& argument : arguments) {
    if (includes(names, argument.shown_name()))
      argument.value.value_or(ProbeValue()).for_each_field([&](const std::string& name) { fields.push_back(name); });
  }
  std::erase_if(arguments, [&](const FetchArgument& argument) {
    return !includes(names, argument.shown_name()) && (argument.name.empty() || !includes(fields, argument.name));
  });
}

// A program has a value's bytes or its number, and not what a form makes of those. A path that it has walked is text
// already, unless the file has none.
bool is_for_host_to_test(const Node& node) {
  if (node.kind != Condition::Kind::comparison) return std::ranges::any_of(node.operands, is_for_host_to_test);
  if (!node.typed) return false;
  const ProbeValue& value = node.typed->value();
  const bool is_as_fetched = value.form.name.empty() || value.form.name == "errno" ||
                             (value.form.name == "path" && node.text.starts_with('/'));
  return !is_as_fetched || !value.length_field.empty();
}

class Selector {
 public:
  Selector(const Question& question, const Session& session, const KernelFacts& kernel, HookChooser hooks,
           Output output, size_t system_calls)
      : question_(question),
        session_(session),
        kernel_(kernel),
        hooks_(hooks),
        output_(output),
        leaves_conditions_of_calls_(system_calls > kFewSystemCalls || question.stacks.user) {}

  void add(const Probe& probe, Site site) {
    if (!known_.insert(identity_of(probe, site)).second) return;
    const std::vector<std::string> wanted = wanted_names(probe, site);
    if (output_ != Output::events) prune(wanted, site);
    ProbedSite& probed = begin_site();
    try {
      describe(probe, site, wanted, probed);
    } catch (const EngineCannot&) {
      selection.sites.pop_back();
      throw;
    }
  }

  // A place whose hits only tell the host something.
  void add_helper(const std::string& name, const FetchPlace& place) {
    Site site{.name = name, .place = place.place, .at_entry = place.arguments, .is_function_start = false};
    if (!known_.insert(identity_of({}, site)).second) return;
    ProbedSite& probed = begin_site();
    hooks_.choose(site, true, probed);
    if (const auto earlier = helpers_.find(name); earlier != helpers_.end()) {
      probed.first = earlier->second->first;
      add_place(probed.hook);
    } else {
      probed.first = record_at(helper_event(session_.name, name, place.arguments), probed.hook, 2 * probed.number);
      helpers_[name] = &probed;
    }
    const auto is_constant = [&](const FetchArgument& argument) {
      return site.is_user() && argument.operand.base == Operand::Base::constant && argument.operand.loads.empty();
    };
    std::ranges::copy_if(probed.hook.arguments, std::back_inserter(probed.constants), is_constant);
    std::erase_if(probed.hook.arguments, is_constant);
  }

  void add_helper_if_possible(const char* name, const FetchPlace& place) {
    try {
      add_helper(name, place);
    } catch (const EngineCannot&) {
      selection.sites.pop_back();
    }
  }

  // The event by which the program for many system calls hands in what it could not read at an entry.
  void add_late_copies() {
    const auto has_retries = [](const ProbedSite& site) {
      return site.reads && std::ranges::any_of(*site.reads, &SystemCallRead::is_retried);
    };
    if (std::ranges::none_of(selection.sites, has_retries)) return;
    ProbedSite& probed = begin_site();
    probed.reads.emplace();
    probed.first = record_of({.system = session_.name, .event = kPathCopyEvent, .role = ProbeEvent::Role::context},
                             {{"result"}, {"address"}, {"text", Operand::result().load(0), "string"}},
                             kFirstFormatId + 2 * probed.number);
  }

  Selection selection;

 private:
  ProbedSite& begin_site() {
    const auto number = static_cast<uint32_t>(selection.sites.size());
    if (number == kMostSites) throw EngineCannot(fmt::format("it takes at most {} sites", kMostSites));
    return selection.sites.emplace_back(ProbedSite{.number = number, .output = output_});
  }

  std::vector<std::string> wanted_names(const Probe& probe, const Site& site) const {
    const auto* tracepoint = std::get_if<const Tracepoint*>(&site.place);
    std::vector<std::string> names = fields_in(site.condition);
    if (output_ == Output::events && tracepoint != nullptr && !site.is_one_hit) {
      for (const Value& value : probe.values) names.push_back(value.expression);
      for (const Field& field : (*tracepoint)->fields) {
        if (!field.holds_user_data()) names.push_back(field.name);
      }
    }
    const HistogramSpec* spec = question_.needs().histogram;
    for (const std::string& name : spec != nullptr ? spec->names() : std::vector<std::string>()) names.push_back(name);
    if (spec != nullptr && spec->uses("caller"))
      names.insert(names.end(), std::begin(kCallerFields), std::end(kCallerFields));
    return names;
  }

  void prune(const std::vector<std::string>& wanted, Site& site) const {
    keep_only(wanted, site.at_exit);
    std::vector<std::string> of_entry = wanted;
    for (const FetchArgument& argument : site.at_exit) {
      if (argument.operand.base == Operand::Base::entry_field) of_entry.push_back(argument.operand.name);
    }
    keep_only(of_entry, site.at_entry);
    const bool is_exit_unused = output_ == Output::histogram && site.needs_entry && site.at_exit.empty() &&
                                !includes(wanted, kDurationField) &&
                                (site.condition.empty() || std::ranges::none_of(site.at_entry, is_path));
    if (is_exit_unused) site.needs_exit = false;
    if (site.needs_exit && site.jumps_to_itself) throw EngineCannot("only the host can pair the calls of " + site.name);
  }

  void add_place(Hook& hook) const {
    if (hook.kind == Hook::Kind::uprobe && output_ == Output::events)
      hook.arguments.push_back({kPlaceField, Operand::of_register(kernel_.architecture.program_counter)});
  }

  // The place comes first, as in a kprobe's record. The reader knows those in the kernel.
  Record record_at(ProbeEvent event, Hook& hook, uint32_t index, bool is_late = false) const {
    std::erase_if(hook.arguments, [](const FetchArgument& argument) { return argument.operand.empty(); });
    std::vector<FetchArgument> fields = {{kPlaceField}};
    if (hook.at_return) fields = {{kReturnedField}, {kReturnedToField}};
    fields.insert(fields.end(), hook.arguments.begin(), hook.arguments.end());
    add_place(hook);
    if (is_late) fields.insert(fields.end(), {{kAgeField, {}, "u64"}, {kFirstCpuField, {}, "u32"}});
    return record_of(std::move(event), fields, kFirstFormatId + index);
  }

  ProbeEvent event_for(const Probe& probe, const Site& site, bool is_exit, uint32_t number) {
    ProbeEvent event = event_of(probe, site, is_exit, number + 1);
    event.system = session_.name;
    event.event = new_event_name(site.name, event.role == ProbeEvent::Role::exit ? "_return" : "", event_names_);
    return event;
  }

  // For a call in a program. The host pairs by the same fields, unless the exit brings its entry along.
  void add_call_keys(const Site& site, ProbedSite& probed, bool are_for_host) const {
    const auto has_return_address = [](const FetchArgument& argument) { return argument.name == kReturnAddressField; };
    const bool has_shared_exits = std::ranges::any_of(probed.exit_hooks.front().arguments, has_return_address);
    const auto add_to = [&](Hook& hook) {
      for (const FetchArgument& argument : hook.key.arguments) {
        if (are_for_host || (has_shared_exits && has_return_address(argument))) hook.arguments.push_back(argument);
      }
    };
    if (site.pairing == ProbeEvent::Pairing::by_task) return;
    add_to(probed.hook);
    for (Hook& hook : probed.exit_hooks) add_to(hook);
  }

  void make_records(const ProbeEvent& first, const std::optional<ProbeEvent>& exit, bool is_late,
                    ProbedSite& probed) const {
    probed.first = record_at(first, probed.hook, 2 * probed.number, is_late);
    for (Hook& hook : probed.exit_hooks) {
      for (FetchArgument& argument : hook.arguments) {
        if (argument.operand.base == Operand::Base::entry_field)
          argument.operand.number = probed.first.format.find(argument.operand.name)->offset;
      }
      probed.exit = record_at(*exit, hook, 2 * probed.number + 1);
    }
    bind_condition(probed);
  }

  static void bind_condition(ProbedSite& probed) {
    const Record& first = probed.first;
    const Record& last = probed.exit ? *probed.exit : first;
    if (first.event.condition.empty()) return;
    probed.condition.emplace(Condition::parse(first.event.condition), last.format,
                             probed.exit ? &first.format : nullptr, typed_values(last.event, last.format),
                             probed.exit ? typed_values(first.event, first.format) : std::vector<TypedValue>());
  }

  // The paths of an exec are gone when it returns, and other pages are not the programs' to bring in.
  void check_memory(const Site& site, const ProbedSite& probed) const {
    if (probed.exit && contains(site.name, "exec") && std::ranges::any_of(site.at_entry, is_path))
      throw EngineCannot("only tracefs can read the path of " + site.name + " if its page is not in memory");
    if (!site.is_user() || question_.engine == EngineChoice::bpf) return;
    for (const auto* arguments : {&site.at_entry, &site.at_exit}) {
      for (const FetchArgument& argument : *arguments) {
        if (may_fault(argument, kernel_.architecture))
          throw EngineCannot("the page of '" + argument.typed +
                             "' may not be in memory, and only tracefs brings it in");
      }
    }
  }

  // Whether the site's condition, which is bound, is to be left to the host.
  bool leaves_condition(const ProbedSite& probed) const {
    if (!probed.condition || !is_for_host_to_test(probed.condition->root())) return false;
    if (output_ != Output::events) throw EngineCannot("only the host can test " + probed.first.event.condition);
    return true;
  }

  bool takes_kernel_stacks() const {
    const HistogramSpec* spec = question_.needs().histogram;
    return question_.stacks.kernel || (spec != nullptr && spec->uses_stacks());
  }

  // One program serves any number of system calls, by a table. A few with conditions are cheaper with their own.
  bool describe_by_table(const ProbeEvent& first, const std::optional<ProbeEvent>& exit, ProbedSite& probed) {
    if (probed.hook.kind != Hook::Kind::system_call || output_ != Output::events || takes_kernel_stacks() ||
        (!first.condition.empty() && !leaves_conditions_of_calls_) || calls_in_table_.contains(probed.hook.place))
      return false;
    make_records(first, exit, false, probed);
    probed.condition.reset();
    probed.reads = system_call_reads(probed, kernel_.architecture);
    if (!probed.reads) return false;
    calls_in_table_.insert(probed.hook.place);
    for (ProbeValue& value : probed.first.event.values) value.is_path |= value.is_behind_pointer;
    return true;
  }

  void describe_call(const Probe& probe, const Site& site, ProbedSite& probed) {
    ProbeEvent first = event_for(probe, site, !site.needs_entry, probed.number);
    std::optional<ProbeEvent> exit;
    if (!probed.exit_hooks.empty()) exit = event_for(probe, site, true, probed.number);
    if (describe_by_table(first, exit, probed)) return;
    if (question_.stacks.user) throw EngineCannot("the user stacks of " + site.name + " come with tracefs's events");
    probed.has_self_time = output_ == Output::counts && exit && site.pairing != ProbeEvent::Pairing::by_goroutine;
    bool is_for_host = false;
    if (!site.condition.empty()) {
      ProbedSite draft = probed;
      make_records(first, exit, false, draft);
      // Why a call in a program has not returned, only the host can tell.
      is_for_host = draft.is_decided_at_exit() && site.is_user() &&
                    (site.jumps_to_itself || !fails_without_exit(draft.condition->root()));
      if (is_for_host && output_ != Output::events)
        throw EngineCannot("only the host can tell how long a call in a program went on without returning");
      is_for_host |= leaves_condition(draft);
      probed.waits_for_exit = draft.is_decided_at_exit() && !is_for_host;
    }
    // An entry that was added up comes to the host only if its call is still open at the end.
    const bool is_late = exit && (probed.waits_for_exit || output_ == Output::histogram);
    const bool host_pairs = output_ == Output::events && !is_late;
    if (exit) add_call_keys(site, probed, host_pairs);
    if (exit && !host_pairs) first.pairing = exit->pairing = ProbeEvent::Pairing::by_task;
    make_records(first, exit, is_late, probed);
    if (is_for_host) probed.condition.reset();
    check_memory(site, probed);
  }

  void describe(const Probe& probe, const Site& site, const std::vector<std::string>& wanted, ProbedSite& probed) {
    const auto* place = std::get_if<const Tracepoint*>(&site.place);
    if (place != nullptr && site.is_one_hit) {
      hooks_.choose(site, !site.at_entry.empty(), probed);
      std::erase_if(probed.hook.arguments, [](const FetchArgument& argument) { return argument.operand.empty(); });
      probed.first = record_of(event_for(probe, site, false, probed.number), probed.hook.arguments,
                               kFirstFormatId + 2 * probed.number);
      bind_condition(probed);
      if (leaves_condition(probed)) probed.condition.reset();
    } else if (place != nullptr) {
      const Tracepoint& tracepoint = **place;
      // With only some of its fields, it must not be taken for the kernel's event of that name.
      const std::string system =
          output_ == Output::events ? tracepoint.system : session_.name + "_" + tracepoint.system;
      ProbeEvent event{system, tracepoint.name, site.name, probe.typed, site.condition};
      event.values = site.named_fields;
      probed.first = record_of(event, tracepoint, wanted, kFirstFormatId + 2 * probed.number);
      hooks_.choose(site, !probed.first.format.fields.empty(), probed);
      bind_condition(probed);
      if (leaves_condition(probed)) probed.condition.reset();
    } else {
      hooks_.choose(site, true, probed);
      describe_call(probe, site, probed);
    }
    if (output_ == Output::histogram) probed.waits_for_exit |= add_columns(*question_.needs().histogram, probed);
    if (output_ != Output::events || site.is_user()) return;
    const bool has_caller =
        probed.function != 0 && (site.needs_exit || (site.as_function && probed.hook.kind == Hook::Kind::trampoline));
    probed.frames = takes_kernel_stacks() && !site.span.is_end ? kMostFrames : has_caller ? kFramesToFindCaller : 0;
  }

  const Question& question_;
  const Session& session_;
  const KernelFacts& kernel_;
  HookChooser hooks_;
  Output output_;
  bool leaves_conditions_of_calls_;
  std::set<uint64_t> calls_in_table_;
  std::set<std::string> known_;
  std::map<std::string, const ProbedSite*> helpers_;  // the first place of each
  std::set<std::string> event_names_;
};

// An event is a hit once, if any of the probes that name it wants it.
void merge_tracepoints(std::vector<std::vector<Site>>& lists) {
  std::map<const Tracepoint*, Site*> first_sites;
  for (std::vector<Site>& sites : lists) {
    std::erase_if(sites, [&](const Site& site) {
      const auto* tracepoint = std::get_if<const Tracepoint*>(&site.place);
      const auto first = tracepoint != nullptr ? first_sites.find(*tracepoint) : first_sites.end();
      if (first == first_sites.end() || site.is_one_hit) return false;
      std::ranges::copy(site.named_fields, std::back_inserter(first->second->named_fields));
      first->second->condition = either_condition(first->second->condition, site.condition);
      return true;
    });
    for (Site& site : sites) {
      if (const auto* tracepoint = std::get_if<const Tracepoint*>(&site.place);
          tracepoint != nullptr && !site.is_one_hit)
        first_sites[*tracepoint] = &site;
    }
  }
}

}  // namespace

Selection select_sites(const Sites& sites, const Question& question, const Session& session, const KernelFacts& kernel,
                       const Setbacks& setbacks, Output output) {
  Findings findings = sites.findings;
  std::vector<std::vector<Site>> lists;
  size_t kernel_functions = 0;
  for (const ResolvedProbe& resolved : sites.probes) {
    if (resolved.functions && question.needs().callees()) throw EngineCannot(kGraphsNeedTracer);
    if (resolved.functions && resolved.functions->matches.traceable.empty() && !kernel.kernel.symbols.has_addresses())
      throw EngineCannot("the kernel hides its addresses (kernel.kptr_restrict)");
    if (resolved.functions && resolved.functions->matches.traceable.empty())
      throw EngineCannot("'" + resolved.probe.where + "' has no hook for tracing");
    if (resolved.functions && resolved.functions->matches.symbols.size() > kMostFunctionSites)
      throw EngineCannot(fmt::format("it takes at most {} functions", kMostFunctionSites));
    lists.push_back(sites_of(resolved, question, kernel.kernel, findings));
    kernel_functions +=
        std::ranges::count_if(lists.back(), [](auto& site) { return std::holds_alternative<KernelCode>(site.place); });
  }
  merge_tracepoints(lists);

  Selector selector(question, session, kernel, HookChooser(kernel, question, setbacks, kernel_functions), output,
                    system_calls_in(sites));
  // They come first, so that at one place a root's entry is sent before them.
  for (const auto& [event, places] : sites.callees.places) {
    for (const FetchPlace& place : places) selector.add_helper(event, place);
  }
  for (size_t i = 0; i < lists.size(); ++i) {
    const ResolvedProbe& resolved = sites.probes[i];
    const auto add = [&](size_t index) { selector.add(resolved.probe, std::move(lists[i][index])); };
    // Where it has the choice, zond leaves a glob to tracefs rather than skip some of its matches. With --decode,
    // tracefs would show less of all the others.
    if (question.engine == EngineChoice::bpf || (question.decodes && resolved.kind == ProbeKind::Is::syscall)) {
      for_each_match(resolved.probe, lists[i].size(), "site", findings, add);
    } else {
      for (size_t index = 0; index < lists[i].size(); ++index) add(index);
    }
    for (const FetchPlace& place : output == Output::events ? resolved.unwinding : std::vector<FetchPlace>())
      selector.add_helper(kUnwindingEvent, place);
    for (const FetchPlace& place : output == Output::events ? resolved.exec_arguments : std::vector<FetchPlace>())
      selector.add_helper_if_possible(kExecArgumentsEvent, place);
  }
  selector.add_late_copies();
  selector.selection.notes = findings.notes;
  return std::move(selector.selection);
}

}  // namespace zond::bpf
