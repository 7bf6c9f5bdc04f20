#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace zond {

// The strings that events refer to by address: formats of trace_printk, and constants such as RCU's state names.
class KernelStrings {
 public:
  KernelStrings() = default;

  // From the text of printk_formats.
  explicit KernelStrings(std::string printk_formats);

  const std::string& text() const { return text_; }

  const std::string* find(uint64_t address) const {
    const auto found = strings_.find(address);
    return found == strings_.end() ? nullptr : &found->second;
  }

 private:
  std::string text_;
  std::unordered_map<uint64_t, std::string> strings_;
};

}  // namespace zond
