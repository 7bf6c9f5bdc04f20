#pragma once

#include <array>
#include <string_view>

#include "base/text_buffer.h"
#include "decode/event.h"

// The parts of the kernel's line layout:
//             ping-156     [001] b.s2.    33.967264: TEXT
namespace zond {

std::array<char, 5> flag_letters(const Event& event);

void put_line_prefix(TextBuffer& out, const Event& event, std::string_view task_name);

// "   33.967264"
void put_timestamp(TextBuffer& out, uint64_t ts_ns);

// "CPU:1 [LOST 12 EVENTS]", with its newline.
void put_loss_line(TextBuffer& out, const Loss& loss);

// What the columns and the flags mean.
std::string_view line_legend();

}  // namespace zond
