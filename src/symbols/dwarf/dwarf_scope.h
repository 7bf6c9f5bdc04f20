#pragma once

#include <functional>

#include "symbols/dwarf/debug_info.h"
#include "symbols/values/source_scope.h"

namespace zond {

constexpr const char* kNoFrameYet = "the function has not stored it yet";

// What it takes to turn DWARF's locations at one address into a probe's.
struct PlaceContext {
  const Architecture* architecture = nullptr;
  Location frame_address;          // DWARF's canonical frame address: the stack pointer before the call
  bool is_function_entry = false;  // so the frame is not built yet
  std::function<Location(uint64_t address)> locate_static;
};

// The parameters, locals and globals that are visible at a place.
SourceScope dwarf_scope(const DebugInfo& debug, const CodePlace& place, const PlaceContext& context);

// Whether the function keeps all its parameters in its frame, as code does that is not optimised.
bool keeps_parameters_in_frame(const DebugInfo& debug, const CodePlace& place);

}  // namespace zond
