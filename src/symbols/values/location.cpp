#include "symbols/values/location.h"

#include <fmt/core.h>

namespace zond {

Location Location::unknown(std::string why) { return {Kind::unknown, std::move(why)}; }

Location Location::constant(int64_t value) { return {Kind::constant, "", value}; }

Location Location::computed(std::string operand, int64_t plus) { return {Kind::computed, std::move(operand), plus}; }

Location Location::memory(std::string address, int64_t plus) { return {Kind::memory, std::move(address), plus}; }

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
