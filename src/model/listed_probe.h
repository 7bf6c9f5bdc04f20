#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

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
  bool operator<(const ListedProbe& other) const {
    const auto key = [](const ListedProbe& listed) {
      const std::string_view name =
          std::string_view(listed.probe).substr(0, listed.line != 0 ? listed.probe.rfind(':') : std::string::npos);
      return std::tuple(std::string_view(listed.kind), name, listed.line, std::string_view(listed.module));
    };
    return key(*this) < key(other);
  }
};

}  // namespace zond
