#pragma once

#include "decode/trace_info.h"
#include "probe/probe.h"

namespace zond {

// One thing that a file has hits of: an event, an entry with its exit, or some functions of the function tracers.
struct Recorded {
  std::vector<ProbeEvent> events;
  const EventFormat* format = nullptr;
  const EventFormat* entry = nullptr;

  const ProbeEvent& first() const { return events.front(); }
  const EventFormat& format_of(const ProbeEvent& event) const {
    return event.role == ProbeEvent::Role::entry && entry != nullptr ? *entry : *format;
  }
  std::vector<std::string> field_names() const;
};

// Gives the numbers of its fields the names that its print format has for them.
void name_enumerators(Recorded& recorded, const TraceInfo& info);

// Adds the probe's values, which can only be recorded ones under another name or type. False if one is more.
bool add_values(Recorded& recorded, const Probe& probe);

// For --decode of a system call that was recorded without it: what its numbers alone can say.
void add_decodings(Recorded& recorded, const TraceInfo& info);

}  // namespace zond
