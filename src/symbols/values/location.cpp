#include "symbols/values/location.h"

namespace zond {

Location Location::unknown(std::string why) { return {.why_unknown = std::move(why)}; }
Location Location::constant(int64_t value) { return {Kind::constant, {}, value}; }
Location Location::computed(Operand operand, int64_t plus) { return {Kind::computed, std::move(operand), plus}; }
Location Location::memory(Operand address, int64_t plus) { return {Kind::memory, std::move(address), plus}; }

Operand Location::fetch() const {
  return is_in_memory() ? operand.load(offset) : kind == Kind::computed ? operand : Operand();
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
