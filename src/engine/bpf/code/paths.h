#pragma once

#include "engine/bpf/code/program.h"
#include "symbols/values/value_resolver.h"

namespace zond::bpf {

// What Program::path_walk must have room for.
constexpr uint32_t kPathWalkSize = 2 * kLongestText;

// r0 has the address of a struct of that fetch type, or a descriptor's number. r3 gets the address of its text, as
// decode/forms/paths.h describes that. It spoils kFound.
void point_to_path(Program& program, std::string_view type, Label unknown);

}  // namespace zond::bpf
