#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/probe_kind.h"

// What `list` shows of the things that have a source: system calls, user code, USDT probes, lines and prototypes.
namespace zond {

struct ListedField {
  std::string name;
  std::string type;
};

struct ListedProbe {
  std::string probe;  // as one would type it
  std::string kind;
  std::string module;
  std::optional<std::vector<ListedField>> fields;
  std::string prototype;
  int line = 0;

  // Lines go by their numbers.
  bool operator<(const ListedProbe& other) const;
};

// For any kind but kernel functions and tracepoints. Throws Error if nothing matches.
std::vector<ListedProbe> list_source_probes(Sources& sources, const ProbeKind& kind, bool with_fields);

// Gives a kernel function its prototype, where the kernel has BTF for it.
void add_kernel_prototype(Sources& sources, ListedProbe& function);

}  // namespace zond
