#include "analysis/hits/recorded_probes.h"

#include <map>
#include <set>

#include "analysis/hits/hit_sites.h"
#include "analysis/hits/recorded.h"
#include "base/error.h"
#include "base/near_matches.h"
#include "base/strings.h"
#include "probe/span_keys.h"
#include "probe/tracepoint_pattern.h"

namespace zond {
namespace {

Recorded recorded_functions(const FormatTable& formats, ProbeEvent choice) {
  if (choice.event == "function") return {{choice}, formats.find("ftrace", "function")};
  return {{choice}, formats.find("ftrace", "funcgraph_exit"), formats.find("ftrace", "funcgraph_entry")};
}

std::vector<Recorded> all_recorded(const TraceInfo& info) {
  std::vector<Recorded> all;
  std::map<uint32_t, Recorded> pairs;
  for (const ProbeEvent& probe : info.probes) {
    const EventFormat* format = info.formats.find(probe.system, probe.event);
    if (chooses_functions(probe)) {
      all.push_back(recorded_functions(info.formats, probe));
    } else if (probe.role == ProbeEvent::Role::hit) {
      all.push_back({{probe}, format});
    } else if (probe.role != ProbeEvent::Role::context) {
      Recorded& pair = pairs[probe.call];
      pair.events.push_back(probe);
      (probe.role == ProbeEvent::Role::entry ? pair.entry : pair.format) = format;
    }
  }
  for (auto& [call, pair] : pairs) all.push_back(std::move(pair));

  for (const auto& format : info.formats.all()) {
    const bool is_event = format->kind == EventKind::tracepoint || format->kind == EventKind::probe ||
                          format->kind == EventKind::return_probe;
    const auto is_listed = [&](const ProbeEvent& probe) {
      return probe.system == format->system && probe.event == format->name;
    };
    if (is_message(format->kind) ? std::ranges::none_of(info.probes, is_listed) : is_event && info.probes.empty()) {
      all.push_back(
          {{{.system = format->system, .event = format->name, .name = plain_name_of(*format)}}, format.get()});
    }
  }
  if (info.probes.empty()) {
    const char* event = info.formats.find("ftrace", "function") != nullptr ? "function" : "funcgraph_exit";
    all.push_back(recorded_functions(info.formats, {.system = "ftrace", .event = event, .name = "*"}));
  }
  std::erase_if(all, [](const Recorded& recorded) { return recorded.format == nullptr; });
  return all;
}

// Why the condition cannot be tested on it, if it cannot.
std::optional<UsageError> misfit(const Recorded& recorded, const Condition& condition) {
  try {
    std::vector<TypedValue> values;
    std::vector<TypedValue> entry_values;
    for (const ProbeEvent& event : recorded.events) {
      const EventFormat& format = recorded.format_of(event);
      (&format == recorded.entry ? entry_values : values) = typed_values(event, format);
    }
    const BoundCondition bound(condition, *recorded.format, recorded.entry, values, entry_values);
    return std::nullopt;
  } catch (const UsageError& error) {
    return error;
  }
}

constexpr uint32_t kFirstOwnCall = 1 << 24;  // above the numbers of a recording's calls and spans

class RecordedProbeChooser {
 public:
  RecordedProbeChooser(const TraceInfo& info, const Question& question, const std::function<void()>& load_symbols)
      : info_(info), question_(question), load_symbols_(load_symbols), all_(all_recorded(info)) {}

  void choose_all() { chosen_ = all_; }

  void choose(const Probe& probe) {
    if (question_.as<WhyQuestion>() && choose_root_of_why(probe)) return;
    const bool has_span = choose_recorded_span(probe);
    if (has_span && probe.until) return;
    if (probe.until) return choose_new_span(probe);
    for (Recorded& match : fitting(probe, has_span)) add(std::move(match), probe);
  }

  void add_filter(const std::string& filter) {
    const auto sides = std::stable_partition(chosen_.begin(), chosen_.end(),
                                             [](const Recorded& recorded) { return !recorded.first().span; });
    std::vector<Recorded> of_spans(sides, chosen_.end());
    chosen_.erase(sides, chosen_.end());
    if (!add_to_spans(of_spans, filter) ||
        std::ranges::any_of(chosen_, [&](auto& one) { return !misfit(one, Condition::parse(filter)); }))
      add_condition(chosen_, filter, "the recording");
    chosen_.insert(chosen_.end(), of_spans.begin(), of_spans.end());
  }

  void decode() {
    for (Recorded& recorded : chosen_) add_decodings(recorded, info_);
  }

  // In a program's graph, what was chosen are the roots, and all the rest may be below them.
  void keep_callees(bool are_roots_chosen) {
    std::set<std::pair<const EventFormat*, uint32_t>> present;
    for (Recorded& recorded : chosen_) {
      if (!recorded.first().graph) continue;
      present.emplace(recorded.format, recorded.first().graph.number);
      if (chooses_functions(recorded.first())) continue;
      for (ProbeEvent& event : recorded.events) {
        if (are_roots_chosen) event.graph.is = GraphPart::Is::root;
        event.graph.condition = both_conditions(event.graph.condition, std::exchange(event.condition, ""));
      }
    }
    for (Recorded recorded : all_) {
      if (!recorded.first().graph || present.contains({recorded.format, recorded.first().graph.number})) continue;
      for (ProbeEvent& event : recorded.events) event.graph.is = GraphPart::Is::callee;
      chosen_.push_back(std::move(recorded));
    }
  }

  std::vector<ProbeEvent> probes() const {
    std::vector<ProbeEvent> probes;
    // What is not listed is not shown, but for messages, which must be listed to be hidden. Later entries win.
    for (const Recorded& recorded : all_) {
      if (is_message(recorded.format->kind)) probes.emplace_back(recorded.first()).role = ProbeEvent::Role::context;
    }
    std::copy_if(info_.probes.begin(), info_.probes.end(), std::back_inserter(probes),
                 [](const ProbeEvent& probe) { return probe.role == ProbeEvent::Role::context; });
    for (const Recorded& recorded : chosen_)
      probes.insert(probes.end(), recorded.events.begin(), recorded.events.end());
    return probes;
  }

 private:
  // Those that match, with the probe's values and condition.
  std::vector<Recorded> fitting(const Probe& probe, bool may_be_none) const {
    std::vector<Recorded> matches = matching(probe);
    if (matches.empty() && !may_be_none) throw no_match(probe);
    if (probe.condition.empty() || matches.empty()) return matches;
    const std::vector<bool> fits = add_condition(matches, probe.condition, "'" + probe.where + "'");
    for (size_t i = matches.size(); i-- > 0;) {
      if (!fits[i]) matches.erase(matches.begin() + static_cast<ptrdiff_t>(i));
    }
    return matches;
  }

  // As `why` has recorded it: with the probe that tests its calls, if it had a condition.
  bool choose_root_of_why(const Probe& probe) {
    std::vector<Recorded> roots;
    std::vector<Recorded> tests;
    for (const Recorded& recorded : all_) {
      const ProbeEvent& event = recorded.first();
      if (!event.typed.empty() && Probe::parse(event.typed).where == probe.where)
        (chooses_functions(event) ? roots : tests).push_back(recorded);
    }
    if (!probe.condition.empty() && (roots.empty() || tests.empty()))
      throw Error("the recording has no values of '" + probe.where + "' to test",
                  "`zond why` saves those that its condition names");
    if (!probe.condition.empty()) add_condition(tests, probe.condition, "'" + probe.where + "'");
    for (const auto* some : {&roots, &tests}) chosen_.insert(chosen_.end(), some->begin(), some->end());
    return !roots.empty();
  }

  // The events of another use of a call must not be taken for those of this one.
  void add_side(Recorded side, const SpanSide& span, const std::string& typed) {
    for (ProbeEvent& event : side.events) {
      event.span = span;
      event.typed = typed;
      event.call = kFirstOwnCall + chosen_.size();
    }
    chosen_.push_back(std::move(side));
  }

  // One that was recorded as typed, or whose start the probe names.
  bool choose_recorded_span(const Probe& probe) {
    std::set<uint32_t> spans;
    for (const Recorded& recorded : all_) {
      const ProbeEvent& event = recorded.first();
      const bool is_named = !probe.until && probe.is_bare() && !event.span.is_end && names_event(probe, event);
      if (event.span && (is_named || probe.typed == event.typed)) spans.insert(event.span.span);
    }
    std::vector<Recorded> sides = all_;
    std::erase_if(sides, [&](const Recorded& recorded) { return !spans.contains(recorded.first().span.span); });
    if (!sides.empty() && !probe.until && !probe.condition.empty() && !add_to_spans(sides, probe.condition))
      throw UsageError("the span '" + sides.front().first().typed + "' lacks a field that the condition names");
    for (const Recorded& side : sides) {
      if (chosen_spans_.contains(side.first().span.span)) continue;
      add_side(side, side.first().span, side.first().typed);
    }
    chosen_spans_.insert(spans.begin(), spans.end());
    return !spans.empty();
  }

  void choose_new_span(const Probe& probe) {
    const SpanEnd& until = *probe.until;
    Probe start = probe;
    start.until.reset();
    std::vector<Recorded> sides[] = {fitting(start, false), fitting(until.probe, false)};
    for (std::vector<Recorded>& side : sides) {
      std::erase_if(side, [](const Recorded& recorded) { return chooses_functions(recorded.first()); });
      if (side.empty())
        throw Error("a span cannot be made of what the function tracers have recorded", "record the span itself");
    }
    const auto is_call = [](const std::vector<Recorded>& side) {
      return side.front().first().name.starts_with("syscall:");
    };
    const bool is_in_program = !sides[0].front().first().places.empty() || !sides[1].front().first().places.empty();
    SpanSide span{.span = static_cast<uint32_t>(kFirstOwnCall + chosen_.size()),
                  .keys = until.keys,
                  .condition = until.condition};
    for (const bool is_end : {true, false}) {
      span.is_end = is_end;
      span.settle_reach(is_in_program, is_call(sides[0]), is_call(sides[1]));
      for (const Recorded& side : sides[is_end ? 1 : 0]) add_side(side, span, probe.typed);
    }
  }

  // To those whose sides have its fields. False if none has.
  static bool add_to_spans(std::vector<Recorded>& sides, const std::string& condition) {
    std::map<uint32_t, std::array<std::vector<std::string>, 2>> names;
    for (const Recorded& side : sides)
      names[side.first().span.span][side.first().span.is_end ? 1 : 0] = side.field_names();
    bool fits_any = false;
    for (Recorded& side : sides) {
      const auto& [of_start, of_end] = names[side.first().span.span];
      const std::vector<std::string> fields = fields_of_span(of_start, of_end, side.first().span.keys);
      if (!std::ranges::all_of(fields_in(condition),
                               [&](auto& name) { return includes(fields, name) || is_universal_field(name); }))
        continue;
      fits_any = true;
      for (ProbeEvent& event : side.events) event.span.condition = both_conditions(event.span.condition, condition);
    }
    return fits_any;
  }

  bool names_event(const Probe& probe, const ProbeEvent& event) const {
    if (probe.typed == event.typed || Glob(probe.raw ? probe.raw->name : probe.where).matches(event.name)) return true;
    if (event.graph) return names_program_function(probe.where, event.name);
    if (const auto pattern = TracepointPattern::of(probe.where)) {
      // A tracepoint with values may have been recorded as an event of zond's own.
      if (event.display == ProbeEvent::Display::values && contains(event.typed, probe.where))
        return pattern->name.matches(event.name);
      if (event.system != kTextSystem) return pattern->matches(event.system, event.event);
      // Text does not name systems, and `sched:*` is most likely meant as `sched*`.
      const bool is_whole_system = pattern->name.pattern() == "*";
      return is_whole_system ? Glob(pattern->system.pattern() + "*").matches(event.event) ||
                                   (pattern->system.pattern() == "syscalls" && event.event.starts_with("sys_"))
                             : pattern->name.matches(event.event);
    }
    return FunctionPattern(probe.where).matches(event.name, "");
  }

  bool names_functions(const Probe& probe) const {
    load_symbols_();
    const FunctionPattern pattern(probe.where);
    const auto& symbols = info_.symbols.all();
    return probe.where.starts_with("0x") || probe.where == "*" ||
           std::ranges::any_of(symbols, [&](const KernelSymbol& symbol) {
             return symbol.is_code() && pattern.matches(symbol.name, symbol.module);
           });
  }

  std::vector<Recorded> matching(const Probe& probe) const {
    const bool is_plain = std::ranges::all_of(probe.values, &Value::is_of_any_function) &&
                          (probe.values.empty() || question_.is_about_trees()) && !probe.offset && !probe.at_return;
    const bool is_side = Probe::parse(probe.typed).until != nullptr;
    std::vector<Recorded> matches;
    const Recorded* functions = nullptr;
    for (const Recorded& recorded : all_) {
      const ProbeEvent& event = recorded.first();
      if (chooses_functions(event)) {
        functions = &recorded;
      } else if (event.span && (!is_side || !names_event(probe, event))) {
        continue;
      } else if (probe.typed == event.typed || (!probe.offset && !probe.at_return && names_event(probe, event)) ||
                 (probe.raw && names_event(probe, event))) {
        Recorded match = recorded;
        name_enumerators(match, info_);
        if (probe.raw || probe.typed == event.typed || (is_plain && event.graph) || add_values(match, probe))
          matches.push_back(std::move(match));
      }
    }
    if (functions != nullptr && is_plain && !probe.raw && (!matches.empty() || names_functions(probe))) {
      matches.push_back(recorded_functions(
          info_.formats, {.system = "ftrace", .event = functions->first().event, .name = probe.where}));
    }
    return matches;
  }

  Error no_match(const Probe& probe) const {
    if (!probe.raw && (!probe.values.empty() || probe.offset || probe.at_return)) {
      return Error("the recording has no probe '" + probe.typed + "'",
                   "it has only the values that were recorded, which `zond report --info` lists; name the probe alone");
    }
    NearMatches near(probe.where.substr(probe.where.rfind(':') + 1));
    for (const Recorded& recorded : all_) near.consider(recorded.first().name);
    return Error("nothing in the recording matches '" + probe.where + "'",
                 near.question("`zond count -i FILE` shows what it holds"));
  }

  // Adds it to those that have its fields, and says which they are. Throws UsageError if none has.
  std::vector<bool> add_condition(std::vector<Recorded>& candidates, const std::string& text,
                                  const std::string& subject) const {
    const Condition condition = Condition::parse(text);
    const bool is_one_event =
        std::ranges::count_if(candidates, [](const Recorded& one) { return !chooses_functions(one.first()); }) == 1;
    std::optional<UsageError> reason;
    std::vector<bool> fits;
    for (Recorded& recorded : candidates) {
      // Another tool's file does not say which of the two function tracers ran.
      if (info_.probes.empty() && recorded.first().event == "function" && misfit(recorded, condition)) {
        Recorded calls = recorded_functions(info_.formats, {.system = "ftrace",
                                                            .event = "funcgraph_exit",
                                                            .name = recorded.first().name,
                                                            .typed = recorded.first().typed,
                                                            .condition = recorded.first().condition});
        if (calls.format != nullptr && !misfit(calls, condition)) recorded = std::move(calls);
      }
      const std::optional<UsageError> error = misfit(recorded, condition);
      fits.push_back(!error);
      if (error &&
          ((is_one_event && !chooses_functions(recorded.first())) || !contains(error->what(), " has no field ")))
        reason = error;
      if (error) continue;
      for (ProbeEvent& event : recorded.events) event.condition = both_conditions(event.condition, text);
    }
    if (includes(fits, true)) return fits;
    if (reason) throw UsageError(*reason);
    throw UsageError("no event of " + subject +
                     " has the fields that the condition names: " + join(condition.fields(), ", "));
  }

  // An event is a hit once, if any of the probes that name it wants it. HitSiteTable does the same for functions.
  void add(Recorded recorded, const Probe& probe) {
    const auto earlier = std::ranges::find_if(chosen_, [&](const Recorded& known) {
      return known.format == recorded.format && known.first().graph == recorded.first().graph && !known.first().span &&
             known.field_names() == recorded.field_names();
    });
    if (earlier == chosen_.end() || chooses_functions(recorded.first())) {
      for (ProbeEvent& event : recorded.events) {
        if (event.typed.empty()) event.typed = probe.typed;
        event.call = kFirstOwnCall + chosen_.size();
      }
      return chosen_.push_back(std::move(recorded));
    }
    for (ProbeEvent& event : earlier->events)
      event.condition = either_condition(event.condition, recorded.first().condition);
  }

  const TraceInfo& info_;
  const Question& question_;
  const std::function<void()>& load_symbols_;
  std::vector<Recorded> all_;
  std::vector<Recorded> chosen_;
  std::set<uint32_t> chosen_spans_;
};

}  // namespace

void choose_recorded_probes(TraceInfo& info, const Question& question, const std::function<void()>& load_symbols) {
  const std::vector<Probe>& probes = question.probes;
  const std::string& filter = question.filter;
  if (probes.empty() && filter.empty() && !(question.decodes && !info.probes.empty())) return;
  RecordedProbeChooser chooser(info, question, load_symbols);
  if (probes.empty()) chooser.choose_all();
  for (const Probe& probe : probes) about(kProbeSubject, [&] { chooser.choose(probe); });
  if (!filter.empty()) about("--filter", [&] { chooser.add_filter(filter); });
  if (question.decodes) chooser.decode();
  if (question.is_about_trees()) chooser.keep_callees(!probes.empty());
  info.probes = chooser.probes();
}

std::vector<bool> formats_without_a_probe(const TraceInfo& info) {
  if (info.probes.empty()) return {};
  std::set<std::string_view> wanted = {"sched_switch"};  // It names tasks.
  for (const ProbeEvent& probe : info.probes) wanted.insert(probe.event);
  std::vector<bool> is_unwanted(info.formats.id_limit());
  for (const auto& format : info.formats.all())
    is_unwanted[format->id] = format->system != "ftrace" && !wanted.contains(format->name);
  return is_unwanted;
}

}  // namespace zond
