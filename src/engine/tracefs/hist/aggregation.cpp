#include "engine/tracefs/hist/aggregation.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "engine/tracefs/hist/aggregated_site.h"
#include "engine/tracefs/state.h"
#include "probe/condition.h"

namespace zond {
namespace {

using Form = Total::Key::Form;

// What is asked of the kernel: `count` is a histogram by CPU.
HistogramSpec spec_of(const Planning& planning) {
  if (planning.question.needs().histogram) return *planning.question.needs().histogram;
  return {.keys = {"common_cpu"}, .most_cells = std::max<uint32_t>(planning.kernel.possible_cpus.size(), 128)};
}

struct Trigger {
  std::string event;  // "SYSTEM/NAME"
  std::string text;
  std::string filter;
  bool has_table = false;  // else it feeds one that has
};

// Some of the values of --of, and the key that puts them in buckets.
struct ValueRange {
  std::string column;
  std::string filter;
};

// The kernel's logarithm is undefined for 0, and for what is negative or over 2^63. It gives a wrong bucket, and a
// warning if the kernel has UBSAN. Those values get a table of their own, which has two buckets.
std::vector<ValueRange> logarithmic_ranges(const KernelField& field) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  const bool is_huge_possible = field.type == "u64";
  return {
      {field.name + ".log2",
       fmt::format("{} > 0", field.name) + (is_huge_possible ? fmt::format(" && {} <= {}", field.name, kTopBit) : "")},
      {fmt::format("{}.buckets={}", field.name, kTopBit),
       fmt::format("{} <= 0", field.name) + (is_huge_possible ? fmt::format(" || {} > {}", field.name, kTopBit) : "")}};
}

// Makes the triggers for one probe. Throws KernelCannot.
class TriggerBuilder {
 public:
  TriggerBuilder(const Planning& planning, const HistogramSpec& spec, const AggregatedSite& site, size_t number)
      : planning_(planning),
        spec_(spec),
        site_(site),
        synthetic_name_(fmt::format("{}_{}", planning.session.name, number)),
        histogram{.name = site.first.event->name, .typed = site.first.event->typed} {
    choose_sides();
    for (const std::string& name : spec.keys) histogram.keys.push_back(key_for(name));
    if (columns_.empty() && spec.of.empty()) number_column("common_cpu");
    const std::optional<KernelField> value = spec.of.empty() ? std::nullopt : std::optional(carry_value(spec.of));
    if (value) histogram.is_text.push_back(false);
    if (value) summand_ = value->name;
    if (spec.sums.size() + (value ? 1 : 0) > 1)
      throw KernelCannot{"zond has the kernel's tables add up one field at most"};
    if (!spec.sums.empty()) summand_ = carry_value(spec.sums.front()).name;
    if (histogram.is_text.size() > 3)
      throw KernelCannot{"the kernel's tables have three keys at most, and --of takes one"};
    if (only_side_ == nullptr) add_pair_triggers();
    add_tables(value);
  }

 private:
  // The call's entry and exit meet in a synthetic event only if the question needs both.
  void choose_sides() {
    only_side_ = &site_.first;
    if (!site_.exit) return;
    bool needs_entry = !site_.first.event->condition.empty();
    bool needs_exit = false;
    const bool uses_cpu = !planning_.question.scope.cpus.empty();
    for (const std::string& name : spec_.names()) {
      const KeySource source = source_of_key(name);
      if (site_.first.has(name)) {
        needs_entry = true;
      } else if (site_.exit->has(name)) {
        needs_exit = true;
      } else {
        needs_exit = needs_exit || source == KeySource::duration;
        needs_entry =
            needs_entry || source == KeySource::duration || source == KeySource::cpu || source == KeySource::caller;
      }
    }
    if (needs_exit) only_side_ = needs_entry || uses_cpu ? nullptr : &*site_.exit;
  }

  const EventSide* side_with(const std::string& name) const {
    return site_.first.has(name) ? &site_.first : site_.exit && site_.exit->has(name) ? &*site_.exit : nullptr;
  }

  // The name under which the table's event has a field. For a pair, it is carried over to the synthetic event.
  std::string carry(const EventSide& side, const KernelField& field) {
    if (only_side_ != nullptr) return field.name;
    std::string name = fmt::format("k{}", synthetic_fields_.size());
    synthetic_fields_.push_back(field.is_text ? "char " + name + "[]" : field.type + " " + name);
    if (&side == &site_.first) entry_variables_ += fmt::format(",{}_in={}", name, field.name);
    exit_variables_.push_back(fmt::format("{}_out={}", name, &side == &site_.first ? "$" + name + "_in" : field.name));
    arguments_.push_back("$" + name + "_out");
    return name;
  }

  size_t column(const std::string& text, bool is_text) {
    const auto known = std::find(columns_.begin(), columns_.end(), text);
    const auto position = known - columns_.begin();
    if (known == columns_.end()) {
      columns_.push_back(text);
      histogram.is_text.push_back(is_text);
    }
    const size_t index = std::count(histogram.is_text.begin(), histogram.is_text.begin() + position, is_text);
    if (is_text && index > 0) throw KernelCannot{"the kernel's tables have room for one text in a key"};
    return index;
  }
  size_t number_column(const std::string& text) { return column(text, false); }

  KernelHistogram::Key key_for(const std::string& name) {
    if (const EventSide* side = side_with(name)) {
      const KernelField field = side->field(name, false);
      return {field.is_text ? Form::text : Form::value, column(carry(*side, field), field.is_text), side->path()};
    }
    const EventSide& last = only_side_ != nullptr ? *only_side_ : *site_.exit;
    switch (source_of_key(name)) {
      case KeySource::comm:
        if (last.probe == nullptr) return {Form::thread, number_column("common_pid")};
        return {Form::text, column(carry(last, last.fetch("zond_comm", {Operand::Base::task_name})), true)};
      case KeySource::pid:
      case KeySource::tid: return {Form::thread, number_column("common_pid")};
      case KeySource::cpu: return {Form::number, number_column(carry(site_.first, {"common_cpu", "u32"}))};
      case KeySource::probe: return {};
      case KeySource::caller:
        if (const auto field = site_.first.caller()) return {Form::function, number_column(carry(site_.first, *field))};
        [[fallthrough]];
      case KeySource::stack: throw KernelCannot{"the kernel's tables keep only part of a stack"};
      default: throw KernelCannot{"'" + histogram.name + "' has no field '" + name + "'"};
    }
  }

  KernelField carry_value(const std::string& name) {
    if (!contains(planning_.kernel.machine, "64")) throw KernelCannot{"a 32-bit kernel cuts values to 32 bits"};
    KernelField value{"ns", "u64"};
    if (const EventSide* side = side_with(name)) {
      value = side->field(name, true);
      value.name = carry(*side, value);
      histogram.value_event = side->path();
    } else if (name == "duration" && only_side_ == nullptr) {
      synthetic_fields_.emplace_back("u64 ns");
      entry_variables_ += ",began=common_timestamp";
      exit_variables_.emplace_back("took=common_timestamp-$began");
      arguments_.emplace_back("$took");
    } else {
      throw KernelCannot{"'" + histogram.name + "' has no field '" + name + "'"};
    }
    return value;
  }

  void add_tables(const std::optional<KernelField>& value) {
    const std::string event = only_side_ != nullptr ? only_side_->path() : "synthetic/" + synthetic_name_;
    const std::string filter = only_side_ != nullptr ? filter_of(*only_side_) : "";
    std::vector<ValueRange> ranges(1);
    if (value && spec_.step != 0) ranges = {{fmt::format("{}.buckets={}", value->name, spec_.step)}};
    if (value && spec_.step == 0) ranges = logarithmic_ranges(*value);
    for (const ValueRange& range : ranges) {
      std::vector<std::string> keys = columns_;
      if (value) keys.push_back(range.column);
      const std::string text = fmt::format("hist:keys={}{}:size={}", join(keys, ","),
                                           summand_.empty() ? "" : ":vals=" + summand_, spec_.most_cells);
      // The range comes first, so that the table which a hit is not for gives up at once.
      triggers.push_back({event, text, both_conditions(range.filter, filter), true});
    }
  }

  std::string filter_of(const EventSide& side) const {
    return site_.exit && &side == &*site_.exit && only_side_ == nullptr ? "" : side.filter(planning_);
  }

  void add_pair_triggers() {
    const auto [entry_key, exit_key] = site_.call_keys(planning_.kernel);
    if (entry_variables_.empty()) throw KernelCannot{"the call's entry would only have to be tested"};
    const std::string options = fmt::format(":size={}:clock=mono", spec_.most_cells);
    const ProbeEvent& entry = *site_.first.event;
    synthetic = fmt::format("s:{} {}", synthetic_name_, join(synthetic_fields_, "; "));
    triggers = {{site_.first.path(), fmt::format("hist:keys={}:{}{}", entry_key, entry_variables_.substr(1), options),
                 filter_of(site_.first)},
                {site_.exit->path(),
                 fmt::format("hist:keys={}:{}{}:onmatch({}.{}).trace({},{})", exit_key, join(exit_variables_, ","),
                             options, entry.system, entry.event, synthetic_name_, join(arguments_, ","))}};
  }

  const Planning& planning_;
  const HistogramSpec& spec_;
  const AggregatedSite& site_;
  std::string synthetic_name_;
  const EventSide* only_side_ = nullptr;
  std::vector<std::string> columns_;
  std::string summand_;  // the field of --of or of --sum
  std::vector<std::string> synthetic_fields_;
  std::string entry_variables_;
  std::vector<std::string> exit_variables_;
  std::vector<std::string> arguments_;

 public:
  KernelHistogram histogram;
  std::string synthetic;          // its definition
  std::vector<Trigger> triggers;  // those with tables come last
};

bool is_asked_for(const Question& question, HistQuestion::Where where) {
  return question.as<HistQuestion>() != nullptr && question.as<HistQuestion>()->where == where;
}

// Only events have the times to cut counts into exact intervals.
bool may_add_up(const Question& question) {
  const auto* count = question.as<CountQuestion>();
  if (count != nullptr) return count->interval_ns == 0 && count->method == CountQuestion::Method::automatic;
  return question.needs().histogram != nullptr;
}

void check_all(std::initializer_list<std::pair<bool, std::string>> obstacles) {
  for (const auto& [applies, reason] : obstacles) {
    if (applies) throw KernelCannot{reason};
  }
}

void check_question(const Question& question, const Kernel& kernel, const Setbacks& setbacks) {
  check_all(
      {{question.is_saved, "--save needs the events"},
       {is_asked_for(question, HistQuestion::Where::host), "--engine asks for that"},
       {!kernel.files.has("events/task/task_rename/hist"), "this kernel was built without CONFIG_HIST_TRIGGERS"},
       {!setbacks.triggers_refused.empty(), setbacks.triggers_refused},
       {question.starts_paused || question.limits.max_rate != 0, "--paused and --max-rate need the events"},
       {question.has_spans(), "spans are paired on the host"},
       {question.decodes, "--decode is done on the host"},
       {question.stacks.user, "user stacks are unwound on the host"},
       {!question.scope.names.empty() || !question.scope.cgroup.empty(), "--comm and --cgroup are tested on the host"},
       {!question.scope.processes.empty(), "the kernel cannot follow the threads of -p without its children"}});
}

void check_sites(const Planning& planning, const std::vector<AggregatedSite>& sites) {
  const Question& question = planning.question;
  const size_t most_sites =
      question.needs().histogram ? 8 : 64;  // Each has tables to allocate, and takes a while to remove.
  const auto is_about_other_tasks = [](const AggregatedSite& site) { return site.first.event->system == "sched"; };
  check_all({{!planning.plan.selection.functions.empty(), "the function tracers have no triggers"},
             {sites.size() > most_sites, "there are more than " + count_of(most_sites, "probe")},
             {question.scope.has_ids() && std::ranges::any_of(sites, is_about_other_tasks),
              "the kernel's -p lets other tasks' scheduler events through"}});
}

bool waits_for_exec(const Planning& planning) {
  const Scope& scope = planning.question.scope;
  return planning.session.command != 0 && (!scope.narrows_by_id() || scope.command_only);
}

// The kernel takes a second mention of a trigger with variables for a redefinition, so only a table can be paused by
// its text. The triggers that feed it are harmless while it is.
void add_trigger(const Planning& planning, const std::string& directory, const Trigger& trigger) {
  Plan& plan = planning.plan;
  const std::string path = directory + "events/" + trigger.event + "/trigger";
  const auto in_state = [&](const char* state) {
    return append(path, trigger.text + state + (trigger.filter.empty() ? "" : " if " + trigger.filter));
  };
  // Truncating the file removes its triggers, and in our instance all of them are ours.
  plan.add(in_state(trigger.has_table || waits_for_exec(planning) ? ":pause" : ""), {write(path)});
  plan.last().purpose = PlannedStep::Purpose::trigger;
  if (trigger.has_table) plan.switch_off.push_back(in_state(":pause"));
  if (trigger.has_table && !waits_for_exec(planning)) plan.switch_on.push_back(in_state(":cont"));
}

// A command counts from its exec on, which renames it.
void start_triggers_at_exec(const Planning& planning, const std::string& directory, std::string event) {
  const std::string gate = directory + "events/task/task_rename/trigger";
  std::ranges::replace(event, '/', ':');
  planning.plan.add(append(gate, fmt::format("enable_hist:{}:1 if common_pid == {}", event, planning.session.command)),
                    {write(gate)});
  planning.plan.last().purpose = PlannedStep::Purpose::trigger;
}

}  // namespace

bool prefers_countable_probes(const Sites& sites, const Question& question, const Kernel& kernel,
                              const Setbacks& setbacks) {
  constexpr size_t kMostFunctions = 8;  // Each pair takes a tenth of a second to attach and to remove.
  size_t functions = 0;
  for (const ResolvedProbe& resolved : sites.probes) {
    if (!resolved.functions) continue;
    if (!resolved.functions->matches.is_exact || !resolved.functions->condition.empty() ||
        resolved.functions->matches.traceable.empty())
      return false;
    functions += resolved.functions->matches.symbols.size();
  }
  if (!question.as<CountQuestion>() || !may_add_up(question) || functions > kMostFunctions ||
      !question.modules.empty() || !has_kprobes(kernel) || kernel.files.text(kKprobesEnabled) == "0")
    return false;
  try {
    check_question(question, kernel, setbacks);
    return true;
  } catch (const KernelCannot&) {
    return false;
  }
}

void choose_aggregation(const Planning& planning) {
  const Question& question = planning.question;
  if (!may_add_up(question)) return;
  Plan& plan = planning.plan;
  const std::vector<DynamicProbe> probes_before = plan.selection.dynamic_probes;
  try {
    const std::vector<AggregatedSite> sites = AggregatedSite::all_of(planning);
    check_question(question, planning.kernel, planning.setbacks);
    check_sites(planning, sites);
    const auto is_call = [](const AggregatedSite& site) { return site.exit.has_value(); };
    plan.aggregation.leaves_times_to_events = !question.needs().histogram && std::ranges::any_of(sites, is_call);
    const HistogramSpec spec = spec_of(planning);
    for (size_t i = 0; i < sites.size(); ++i)
      plan.aggregation.histograms.push_back(TriggerBuilder(planning, spec, sites[i], i).histogram);
  } catch (const KernelCannot& obstacle) {
    if (is_asked_for(question, HistQuestion::Where::kernel))
      throw Error("cannot aggregate in the kernel: " + obstacle.reason, "leave out --engine kernel");
    plan.aggregation = {.why_on_host = obstacle.reason};
    plan.selection.dynamic_probes = probes_before;
  }
}

void add_aggregation_steps(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  if (plan.aggregation.replaces_events()) {
    if (planning.question.scope.narrows_by_id()) follow_tasks(planning, directory, "set_event_pid", "event-fork");
    plan.buffers.pop_back();  // Nothing is written to it.
    plan.marker_buffer.reset();
  }
  const HistogramSpec spec = spec_of(planning);
  const std::vector<AggregatedSite> sites = AggregatedSite::all_of(planning);
  for (size_t i = 0; i < sites.size(); ++i) {
    const TriggerBuilder built(planning, spec, sites[i], i);
    if (!built.synthetic.empty()) {
      plan.add(append("dynamic_events", built.synthetic),
               {append("dynamic_events", "-:" + built.triggers.back().event)});
      plan.last().purpose = PlannedStep::Purpose::trigger;
    }
    KernelHistogram& histogram = plan.aggregation.histograms[i];
    for (const Trigger& trigger : built.triggers) {
      add_trigger(planning, directory, trigger);
      const std::string path = directory + "events/" + trigger.event + "/hist";
      if (path == histogram.path) continue;
      if (waits_for_exec(planning)) start_triggers_at_exec(planning, directory, trigger.event);
      if (!histogram.path.empty()) histogram.other_paths.push_back(histogram.path);
      histogram.path = path;
    }
  }
}

bool keys_need_stacks(const Planning& planning) {
  if (!planning.question.needs().histogram) return false;
  const HistogramSpec& spec = *planning.question.needs().histogram;
  const std::vector<AggregatedSite> sites = AggregatedSite::all_of(planning);
  return std::ranges::any_of(sites, [&](const AggregatedSite& site) {
    if (site.first.probe != nullptr && site.first.probe->is_user) return false;
    return (spec.uses("stack") && !site.first.has("stack")) ||
           (spec.uses("caller") && !site.first.has("caller") && !site.first.caller());
  });
}

}  // namespace zond
