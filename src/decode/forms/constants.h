#pragma once

#include "base/text_buffer.h"
#include "decode/forms/constant.h"
#include "decode/trace_info.h"

// The names of numbers, as the headers of the trace's architecture have them.
namespace zond {

// False, with nothing written, if no name of the set is all of it.
bool put_constant(TextBuffer& out, const TraceInfo& info, ConstantSet set, uint64_t number);

// "O_RDONLY|O_CLOEXEC". What has no name is a number.
void put_constants(TextBuffer& out, const TraceInfo& info, ConstantSet set, uint64_t number);

// Empty if there is none.
std::string_view name_of_constant(const TraceInfo& info, ConstantSet set, uint64_t number);

}  // namespace zond
