#pragma once

#include "engine/tracefs/steps/steps.h"

// A probe as a hist trigger sees it.
namespace zond {

// Thrown where the kernel's answer would not be the host's.
struct KernelCannot {
  std::string reason;
};

struct KernelField {
  std::string name;
  std::string type;  // for a synthetic event: "u32", "s64"
  bool is_text = false;
};

// One event of the selection.
struct EventSide {
  const ProbeEvent* event = nullptr;
  DynamicProbe* probe = nullptr;  // null for a tracepoint
  const StaticEvent* tracepoint = nullptr;
  const std::vector<Field>* fields = nullptr;  // of a tracepoint that was named as one

  std::string path() const { return event->system + "/" + event->event; }
  bool has(const std::string& name) const;

  // For a name that it has. A number that is to go in buckets must be in the field just as it is meant.
  KernelField field(const std::string& name, bool for_buckets) const;
  std::optional<KernelField> caller() const;

  // Has a probe fetch one more value, unless it does already.
  KernelField fetch(const std::string& name, const Operand& operand) const;

  // All that the host would test: the condition, the CPUs, and that the hit is not zond's own doing.
  std::string filter(const Planning& planning) const;
};

struct AggregatedSite {
  EventSide first;  // the entry, or the only event
  std::optional<EventSide> exit;

  static std::vector<AggregatedSite> all_of(const Planning& planning);

  // Keys for the entry's and the exit's triggers that are equal for one call, and differ for a nested one.
  std::pair<std::string, std::string> call_keys(const Kernel& kernel) const;
};

}  // namespace zond
