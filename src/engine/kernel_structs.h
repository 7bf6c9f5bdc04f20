#pragma once

#include <optional>
#include <string>

#include "symbols/kernel/btf.h"

namespace zond {

// Where the members of the kernel's structs are.
class KernelStructs {
 public:
  explicit KernelStructs(const Btf& btf) : btf_(btf) {}

  // In bytes, through structs within structs: "d_name.name". Nothing if there is no such member.
  std::optional<int32_t> find(std::string_view record, std::string_view path) const;

 private:
  const Btf& btf_;
};

}  // namespace zond
