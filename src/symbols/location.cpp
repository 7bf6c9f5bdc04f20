#include "symbols/location.h"

#include <fmt/core.h>

namespace zond {

std::string Location::fetch() const {
  switch (kind) {
    case Kind::computed: return operand;
    case Kind::memory: return fmt::format("{:+}({})", offset, operand);
    case Kind::fixed: return fmt::format("{}{}{}", operand, offset >= 0 || operand == "@" ? "+" : "", offset);
    default: return {};
  }
}

Location Location::pointee() const {
  switch (kind) {
    case Kind::unknown: return *this;
    case Kind::computed: return memory(operand, offset);
    case Kind::memory:
    case Kind::fixed: return memory(fetch(), 0);
    default: return unknown("the compiler has replaced the pointer by a constant");
  }
}

}  // namespace zond
