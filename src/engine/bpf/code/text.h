#pragma once

#include "engine/bpf/code/program.h"

namespace zond::bpf {

// It ends at a NUL, or with its room.
struct Text {
  Address start;
  uint32_t size = 0;
};

void require_text(Program& program, const Text& text, std::string_view wanted, Label otherwise);

// As Glob matches. Throws EngineCannot for a pattern of over 63 characters or classes.
void require_match(Program& program, const Text& text, const std::string& pattern, Label otherwise);

}  // namespace zond::bpf
