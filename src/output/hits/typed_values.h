#pragma once

#include "base/json_writer.h"
#include "decode/typed_value.h"

namespace zond {

// These return false, and write nothing, for a value that is known and is to be shown as the kernel fetched it.
bool put_typed_text(TextBuffer& out, const TypedValue& value, ByteView record, const TraceInfo& info,
                    TextBuffer& scratch);
bool put_typed_json(JsonWriter& json, const TypedValue& value, ByteView record, const TraceInfo& info,
                    TextBuffer& scratch);

}  // namespace zond
