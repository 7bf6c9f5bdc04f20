#pragma once

#include <deque>
#include <memory>
#include <string>

#include <vector>

#include "base/address_map.h"
#include "decode/bound_condition.h"
#include "decode/trace_info.h"
#include "probe/function_pattern.h"

namespace zond {

// Whether the probe chooses functions of the function tracers, and not one event.
bool chooses_functions(const ProbeEvent& probe);

// The fields by which an exit finds its entry: see probe_event.h. Null for those that it lacks.
struct CallFields {
  const Field* place = nullptr;
  const Field* key = nullptr;
  int64_t key_offset = 0;
  const Field* popped = nullptr;
  const Field* return_address = nullptr;
  const Field* stack_pointer = nullptr;
  const Field* stack_top = nullptr;
  const Field* has_returned = nullptr;
  const Field* age = nullptr;
  const Field* first_cpu = nullptr;
};

// Those of a kGraphPlaceEvent.
struct GraphPlaceFields {
  const EventFormat* format = nullptr;
  CallFields call;
  const Field* came_back = nullptr;
  const Field* entered = nullptr;
  const Field* called = nullptr;
  const Field* call_size = nullptr;
  const Field* leaves = nullptr;
};

[[gnu::always_inline]] inline uint64_t value_of(const Field* field, const Event& event) {
  return field != nullptr ? field->integer(event.data) : 0;
}

// What an event is a hit of: a probe, a tracepoint, or one function of the function tracers.
struct HitSite {
  uint32_t index = 0;  // dense, for tables
  std::string name;
  std::string typed;                  // the probe that asked for it, or empty
  const ProbeEvent* probe = nullptr;  // for a pair, its entry's
  const ProbeEvent* exit_probe = nullptr;
  const EventFormat* entry_format = nullptr;
  const EventFormat* exit_format = nullptr;
  std::shared_ptr<const BoundCondition> condition;
  std::shared_ptr<const BoundCondition> tree_condition;  // GraphPart::condition
  std::vector<TypedValue> entry_values;                  // of a pair
  ProbeEvent::Pairing pairing = ProbeEvent::Pairing::by_task;
  CallFields entry_fields;
  CallFields exit_fields;
  const Field* stack_field = nullptr;  // kOwnStackField
  bool appends_files = false;          // see kFileEvents
  bool is_span_side = false;           // so its hits are only for SpanPairer
  bool is_span = false;                // whose entry is its start, and whose exit is its end

  bool is_in_program_graph() const { return probe != nullptr && probe->graph && !chooses_functions(*probe); }

  // Whether a call is known to be a hit only when it returns.
  bool is_decided_at_exit() const { return is_span || (condition != nullptr && condition->needs_exit()); }
};

// The fields of the function tracers' events.
struct TracerFields {
  const Field* function_ip = nullptr;
  const Field* entry_function = nullptr;
  const Field* exit_function = nullptr;
  const Field* call_time = nullptr;
  const Field* return_time = nullptr;
  const Field* return_value = nullptr;  // only with CONFIG_FUNCTION_GRAPH_RETVAL

  explicit TracerFields(const FormatTable& formats);

  // For a function, graph_entry or graph_exit event.
  [[gnu::always_inline]] uint64_t address_of(const Event& event) const {
    const EventKind kind = event.format->kind;
    const Field* field = kind == EventKind::function      ? function_ip
                         : kind == EventKind::graph_entry ? entry_function
                                                          : exit_function;
    return field != nullptr ? field->integer(event.data) : 0;
  }

  // As the kernel timed the call, which leaves out most of the cost of recording it.
  [[gnu::always_inline]] std::optional<uint64_t> duration_of(const Event& exit) const {
    if (call_time == nullptr || return_time == nullptr) return std::nullopt;
    const uint64_t returned_ns = return_time->integer(exit.data);
    if (returned_ns == kUnknownCallTime) return std::nullopt;
    return std::max<int64_t>(returned_ns - call_time->integer(exit.data), 0);
  }
};

// What a hit of the event is called when no probe names it.
std::string plain_name_of(const EventFormat& format);

// The symbol's name, else the address in hex.
std::string function_name(const KernelSymbols& symbols, uint64_t address);

// Finds each event's site. If the trace lists its probes, events that none of them asked for have no site.
class HitSiteTable {
 public:
  struct Match {
    const HitSite* site = nullptr;
    ProbeEvent::Role role = ProbeEvent::Role::hit;
    Match* next = nullptr;  // where other probes make something else of the same event
  };

  // Throws UsageError for a condition that does not fit its probe.
  explicit HitSiteTable(const TraceInfo& info);

  // Null if no probe wants that function of the tracers.
  [[gnu::always_inline]] const HitSite* function_at(uint64_t address) {
    return by_address_.get(address, [&] { return new_function_site(address); });
  }

  [[gnu::always_inline]] Match find(const Event& event) {
    const EventKind kind = event.format->kind;
    if (kind != EventKind::function && kind != EventKind::graph_entry && kind != EventKind::graph_exit)
      return match_of(*event.format);
    return {function_at(tracer_fields_.address_of(event)), kind == EventKind::function      ? ProbeEvent::Role::hit
                                                           : kind == EventKind::graph_entry ? ProbeEvent::Role::entry
                                                                                            : ProbeEvent::Role::exit};
  }
  // Such an event has no site of its own, and names those of its callees. Null for any other event.
  const GraphPlaceFields* graph_place_of(const Event& event) const {
    const auto found = std::ranges::find(graph_places_, event.format, &GraphPlaceFields::format);
    return found != graph_places_.end() ? &*found : nullptr;
  }
  // Null if that field names none that is wanted.
  const HitSite* callee_in(const Field* field, const Event& event) const {
    const uint64_t number = value_of(field, event);
    return number < callees_.size() ? callees_[number] : nullptr;
  }

  const TracerFields& tracer_fields() const { return tracer_fields_; }
  const std::deque<HitSite>& all() const { return sites_; }

  // One whose hits no single event makes. Its probes and formats must last.
  const HitSite& add_span(const ProbeEvent& start, const EventFormat& start_format, const ProbeEvent& end,
                          const EventFormat& end_format);

 private:
  struct FunctionChoice {
    FunctionPattern pattern;
    const ProbeEvent* probe;
    std::shared_ptr<const BoundCondition> condition;
  };

  HitSite& add_site(std::string name, const ProbeEvent* probe);
  void set_match(const EventFormat& format, Match match);
  void add_match(const EventFormat& format, Match match);
  void add_probes();
  void add_callee(const HitSite& site);
  void add_function_choice(const ProbeEvent& probe);
  Match match_of(const EventFormat& format);
  const HitSite* new_function_site(uint64_t address);
  const HitSite* unlisted_site(const EventFormat& format);

  const TraceInfo& info_;
  TracerFields tracer_fields_;
  std::deque<HitSite> sites_;
  std::vector<std::optional<Match>> by_format_;
  std::deque<Match> further_matches_;
  std::vector<FunctionChoice> function_choices_;
  AddressMap<const HitSite*> by_address_;
  std::vector<GraphPlaceFields> graph_places_;
  std::vector<const HitSite*> callees_;  // by GraphPart::number
};

}  // namespace zond
