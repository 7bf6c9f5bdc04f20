#pragma once

#include "symbols/file_source.h"

namespace zond {

// A machine on which every file is missing.
class NoFiles : public FileSource {
  std::optional<std::string> read(const std::string& /*path*/) override { return std::nullopt; }
  std::optional<std::string> read_part(const std::string& path, uint64_t /*offset*/, uint32_t /*size*/) override {
    return read(path);
  }
  std::optional<std::string> read_link(const std::string& /*path*/) override { return std::nullopt; }
  std::vector<std::string> list(const std::string& /*directory*/) override { return {}; }
  Fd open(const std::string& /*path*/) override { return {}; }
  std::string environment(const std::string& /*name*/) override { return {}; }
};

}  // namespace zond
