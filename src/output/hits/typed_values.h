#pragma once

#include "analysis/hits/typed_value.h"
#include "base/text_buffer.h"

namespace zond {

// These return false, and write nothing, for a value that is known and is to be shown as the kernel fetched it.
bool put_typed_text(TextBuffer& out, const TypedValue& value, ByteView record);
bool put_typed_json(TextBuffer& out, const TypedValue& value, ByteView record);

}  // namespace zond
