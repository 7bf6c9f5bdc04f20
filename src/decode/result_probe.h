#pragma once

namespace zond {

// What the result's register held when a function of unknown type was entered. If it returns another value, it has set
// that, and is no void function that passes on what it found there.
constexpr const char* kResultAtEntryField = "zond_before";

}  // namespace zond
