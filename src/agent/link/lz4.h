#pragma once

#include <string>

#include "base/bytes.h"

namespace zond::agent {

// Replaces `block` with the bytes in LZ4's block format. It is written here because a cross compiler comes with no
// libraries; zond reads it with liblz4.
void compress_lz4(ByteView bytes, std::string& block);

}  // namespace zond::agent
