#pragma once

#include <map>

#include "base/file.h"
#include "wire/link_messages.h"

namespace zond {

// What was costly to fetch from one target, under $XDG_CACHE_HOME/zond. Any trouble with it is only a miss.
class TargetCache {
 public:
  // Drops what was kept under another kernel stamp.
  TargetCache(const std::string& target, const wire::Surroundings& surroundings);

  std::optional<wire::Answers> load(const std::string& key) const;
  void store(const std::string& key, const wire::Answers& answers) const;

  // Copies of binaries, by the stamps that the agent gives them. Without a folder for them, they stay in memory.
  std::vector<uint64_t> stamps() const;
  void store_copy(uint64_t stamp, ByteView content);
  Fd open_copy(uint64_t stamp) const;

 private:
  std::string folder_;  // empty if there can be no cache
  std::map<uint64_t, Fd> copies_in_memory_;
};

}  // namespace zond
