#pragma once

#include <cstdint>
#include <string_view>

namespace zond {

// Why a call has not returned.
enum class Unfinished : uint8_t {
  unwound,  // by an exception, a panic, a thread's cancellation or longjmp
  exited,   // its task did, or an exec replaced its program
  running,  // when the capture ended
};

inline std::string_view name_of(Unfinished how) {
  return how == Unfinished::unwound ? "unwound" : how == Unfinished::exited ? "exited" : "running";
}

}  // namespace zond
