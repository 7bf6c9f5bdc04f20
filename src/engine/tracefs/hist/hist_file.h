#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace zond {

// What an event's `hist` file says about its triggers, which have keys of the same kinds.
struct HistFile {
  struct Entry {
    std::string_view key_text;  // the same for this entry at every reading
    std::vector<std::string_view> texts;
    std::vector<uint64_t> numbers;  // of a bucket, its exponent or its lower end
    bool has_exponent = false;
    uint64_t hits = 0;
    uint64_t sum = 0;
  };

  std::vector<Entry> entries;
  uint64_t dropped = 0;

  // `is_text` has an element for each key. The result points into `text`. Throws Error.
  static HistFile parse(std::string_view text, const std::vector<bool>& is_text);

  // The hits for which a lone table had no room, without a look at the entries.
  static uint64_t dropped_in(std::string_view text);
};

}  // namespace zond
