#include "analysis/hits/hit_sites.h"

#include <algorithm>
#include <map>

#include "base/strings.h"

namespace zond {
namespace {

using Role = ProbeEvent::Role;

const Field* field_of(const FormatTable& formats, std::string_view event, std::string_view name) {
  const EventFormat* format = formats.find("ftrace", event);
  return format != nullptr ? format->find(name) : nullptr;
}

std::shared_ptr<const BoundCondition> bind_condition(const std::string& text, const EventFormat* format,
                                                     const EventFormat* entry) {
  if (text.empty() || format == nullptr) return nullptr;
  return std::make_shared<const BoundCondition>(Condition::parse(text), *format, entry);
}

std::shared_ptr<const BoundCondition> bind_for_tracer(const FormatTable& formats, const ProbeEvent& probe,
                                                      const std::string& text) {
  if (probe.event == "function") return bind_condition(text, formats.find("ftrace", "function"), nullptr);
  return bind_condition(text, formats.find("ftrace", "funcgraph_exit"), formats.find("ftrace", "funcgraph_entry"));
}

CallFields call_fields_of(const ProbeEvent& probe, const EventFormat& format) {
  return {.place = format.find("__probe_ip"),
          .key = format.find(kCallKeyField),
          .key_offset = probe.key_offset,
          .popped = format.find(kPoppedField),
          .return_address = format.find(kReturnAddressField),
          .stack_pointer = format.find(kStackPointerField),
          .stack_top = format.find(kStackTopField),
          .has_returned = format.find(kHasReturnedField),
          .age = format.find(kAgeField),
          .first_cpu = format.find(kFirstCpuField)};
}

}  // namespace

TracerFields::TracerFields(const FormatTable& formats)
    : function_ip(field_of(formats, "function", "ip")),
      entry_function(field_of(formats, "funcgraph_entry", "func")),
      exit_function(field_of(formats, "funcgraph_exit", "func")),
      call_time(field_of(formats, "funcgraph_exit", "calltime")),
      return_time(field_of(formats, "funcgraph_exit", "rettime")),
      return_value(field_of(formats, "funcgraph_exit", "retval")) {}

bool chooses_functions(const ProbeEvent& probe) {
  return probe.system == "ftrace" && (probe.event == "function" || probe.event.starts_with("funcgraph"));
}

std::string plain_name_of(const EventFormat& format) {
  return format.kind == EventKind::marker ? "tracing_mark_write"
         : is_message(format.kind)        ? "trace_printk"
                                          : format.name;
}

std::string function_name(const KernelSymbols& symbols, uint64_t address) {
  if (const KernelSymbol* symbol = symbols.find(address)) return std::string(symbol->name);
  TextBuffer text;
  symbols.put_name(text, address);
  return std::string(text.view());
}

HitSiteTable::HitSiteTable(const TraceInfo& info) : info_(info), tracer_fields_(info.formats) { add_probes(); }

HitSite& HitSiteTable::add_site(std::string name, const ProbeEvent* probe) {
  return sites_.emplace_back(HitSite{.index = static_cast<uint32_t>(sites_.size()),
                                     .name = std::move(name),
                                     .typed = probe != nullptr ? probe->typed : "",
                                     .probe = probe});
}

void HitSiteTable::set_match(const EventFormat& format, Match match) {
  by_format_.resize(std::max<size_t>(by_format_.size(), format.id + 1));
  by_format_[format.id] = match;
}

// A span ends before the next starts, and what began last returns first.
void HitSiteTable::add_match(const EventFormat& format, Match match) {
  Match known = format.id < by_format_.size() ? by_format_[format.id].value_or(Match()) : Match();
  if (known.site == nullptr) return set_match(format, match);
  if (match.role == Role::exit || match.site->probe->span.is_end) std::swap(known, match);
  Match* last = &known;
  while (last->next != nullptr) last = last->next;
  last->next = &further_matches_.emplace_back(match);
  set_match(format, known);
}

const HitSite& HitSiteTable::add_span(const ProbeEvent& start, const EventFormat& start_format, const ProbeEvent& end,
                                      const EventFormat& end_format) {
  HitSite& site = add_site(start.name, &start);
  site.is_span = true;
  site.exit_probe = &end;
  site.entry_format = &start_format;
  site.exit_format = &end_format;
  site.entry_values = typed_values(start, start_format);
  if (start.span.condition.empty()) return site;
  site.condition =
      std::make_shared<const BoundCondition>(Condition::parse(start.span.condition), end_format, &start_format,
                                             typed_values(end, end_format), site.entry_values);
  return site;
}

void HitSiteTable::add_probes() {
  std::map<uint32_t, const ProbeEvent*> exits;
  for (const ProbeEvent& probe : info_.probes) {
    if (probe.role == Role::exit) exits[probe.call] = &probe;
  }
  for (const ProbeEvent& probe : info_.probes) {
    if (chooses_functions(probe)) {
      add_function_choice(probe);
      continue;
    }
    const EventFormat* format = info_.formats.find(probe.system, probe.event);
    if (format != nullptr && probe.role == Role::context) set_match(*format, {});
    if (format == nullptr || probe.role == Role::exit || probe.role == Role::context) continue;
    HitSite& site = add_site(probe.name, &probe);
    site.stack_field = format->find(kOwnStackField);
    const ProbeEvent* exit_probe = probe.role == Role::entry ? exits[probe.call] : nullptr;
    const EventFormat* exit =
        exit_probe != nullptr ? info_.formats.find(exit_probe->system, exit_probe->event) : nullptr;
    site.is_span_side = static_cast<bool>(probe.span);
    const bool has_own_events = probe.graph.number == 0;
    if (has_own_events) add_match(*format, {&site, exit != nullptr ? Role::entry : Role::hit});
    if (exit != nullptr) {
      if (has_own_events) add_match(*exit, {&site, Role::exit});
      site.exit_probe = exit_probe;
      for (const ProbeEvent* side : {&probe, exit_probe})
        site.appends_files |= includes(each_of(side->values, &ProbeValue::field), kAppendedField);
      site.entry_format = format;
      site.entry_values = typed_values(probe, *format);
      site.exit_format = exit;
      site.entry_fields = call_fields_of(probe, *format);
      site.exit_fields = call_fields_of(*exit_probe, *exit);
      if (site.entry_fields.key != nullptr) site.pairing = probe.pairing;
      if (!has_own_events) add_callee(site);
    }
    const auto bind = [&](const std::string& text) {
      const EventFormat& last = exit != nullptr ? *exit : *format;
      return std::make_shared<const BoundCondition>(Condition::parse(text), last, site.entry_format,
                                                    typed_values(exit != nullptr ? *exit_probe : probe, last),
                                                    site.entry_values);
    };
    if (!probe.condition.empty()) site.condition = bind(probe.condition);
    if (!probe.graph.condition.empty()) site.tree_condition = bind(probe.graph.condition);
  }
}

void HitSiteTable::add_callee(const HitSite& site) {
  const EventFormat& format = *site.entry_format;
  const uint16_t number = site.probe->graph.number;
  callees_.resize(std::max<size_t>(callees_.size(), number + 1));
  callees_[number] = number != 0 ? &site : nullptr;
  if (graph_place_of({.format = &format}) != nullptr) return;
  graph_places_.push_back({&format, site.entry_fields, format.find(kCameBackField), format.find(kEnteredField),
                           format.find(kCalledField), format.find(kCallSizeField), format.find(kLeavesField)});
}

void HitSiteTable::add_function_choice(const ProbeEvent& probe) {
  function_choices_.push_back(
      {FunctionPattern(probe.name), &probe, bind_for_tracer(info_.formats, probe, probe.condition)});
}

const HitSite* HitSiteTable::new_function_site(uint64_t address) {
  const std::string name = function_name(info_.symbols, address);
  const KernelSymbol* symbol = info_.symbols.find(address);
  const KernelSymbol unknown{.name = name};
  const auto aliases = symbol != nullptr ? info_.symbols.aliases_of(*symbol) : std::span(&unknown, 1);
  HitSite* site = info_.probes.empty() ? &add_site(name, nullptr) : nullptr;
  std::string either;  // A call counts once, if any of the probes that name its function wants it.
  for (const FunctionChoice& choice : function_choices_) {
    const auto alias = std::ranges::find_if(aliases, [&](const KernelSymbol& candidate) {
      return choice.pattern.matches(candidate.name, candidate.module);
    });
    if (alias == aliases.end()) continue;
    const std::string& condition = choice.probe->condition;
    if (site == nullptr) {
      site = &add_site(std::string(alias->name), choice.probe);
      site->condition = choice.condition;
      either = condition;
    } else if (either != condition) {
      either = either_condition(either, condition);
      site->condition = bind_for_tracer(info_.formats, *choice.probe, either);
    }
  }
  if (site != nullptr) site->exit_format = info_.formats.find("ftrace", "funcgraph_exit");
  return site;
}

const HitSite* HitSiteTable::unlisted_site(const EventFormat& format) {
  if (format.kind == EventKind::kernel_stack || format.kind == EventKind::user_stack) return nullptr;
  return info_.probes.empty() || is_message(format.kind) ? &add_site(plain_name_of(format), nullptr) : nullptr;
}

HitSiteTable::Match HitSiteTable::match_of(const EventFormat& format) {
  if (format.id >= by_format_.size() || !by_format_[format.id]) set_match(format, {unlisted_site(format)});
  return *by_format_[format.id];
}

}  // namespace zond
