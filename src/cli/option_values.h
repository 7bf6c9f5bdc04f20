#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/verb.h"
#include "output/output.h"

// Reading the values of options. Each throws UsageError, with an example of a good value.
namespace zond {

uint64_t duration_value(const std::string& text);

// A threshold must have its unit: a bare "--over 100" could mean anything.
uint64_t threshold_value(const std::string& text);

uint64_t size_value(const std::string& text);
uint32_t positive_value(const std::string& text);
void add_id_values(const std::string& text, std::vector<int32_t>& ids);
void add_cpu_values(const std::string& text, std::vector<uint32_t>& cpus);

// --json and --csv.
class FormatOptions {
 public:
  void declare(Options& options);
  Format format() const;

 private:
  bool json_ = false;
  bool csv_ = false;
};

}  // namespace zond
