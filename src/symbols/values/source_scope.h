#pragma once

#include "symbols/architecture.h"
#include "symbols/values/location.h"
#include "symbols/values/types.h"

namespace zond {

struct Variable {
  std::string name;
  Type type;
  Location location;
};

// The names that a probe can use at one place.
struct SourceScope {
  std::string function;
  const Architecture* architecture = nullptr;
  bool is_kernel = false;
  std::vector<Variable> parameters;
  std::vector<Variable> locals;  // innermost first
  std::vector<Variable> globals;
  std::optional<Variable> result;
};

// Where the C calling convention has the parameters at a function's first instruction.
std::vector<Variable> parameters_at_entry(const Prototype& prototype, const Architecture& architecture);

// The result at a function's return, where `operand` fetches the register that holds it.
Variable result_at_return(const Type& type, Operand operand, const Architecture& architecture);

// Places one parameter after the other, by its size in bytes.
class ArgumentPlacer {
 public:
  explicit ArgumentPlacer(const Architecture& architecture)
      : architecture_(architecture), stack_(architecture.return_address_size()) {}

  Location next_integer(uint64_t size);
  Location next_float(uint64_t size);

  // The rules for the next parameter are not known, so neither are the places of those after it.
  Location give_up();

 private:
  Location next_on_stack(uint64_t size);

  const Architecture& architecture_;
  size_t registers_ = 0;
  size_t float_registers_ = 0;
  uint64_t stack_;
  bool is_lost_ = false;
};

}  // namespace zond
