#pragma once

#include <optional>
#include <string_view>

namespace zond {

struct PageFile {
  std::string_view content;
  const char* type;
};

// One of the files that the build made of web/. The empty name is the page itself.
std::optional<PageFile> find_page_file(std::string_view name);

}  // namespace zond
