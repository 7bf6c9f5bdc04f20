#pragma once

#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "decode/hist_file.h"
#include "target/capture.h"

namespace zond {

// Reads the tables of a capture that aggregates in the kernel.
class KernelTables {
 public:
  // `entry` has what was added since the reading before.
  using Take = std::function<void(const KernelHistogram& histogram, const HistFile::Entry& entry)>;

  explicit KernelTables(Capture& capture) : capture_(capture), seen_(capture.plan().aggregation.histograms.size()) {}

  // Returns how many more hits the kernel has dropped.
  uint64_t read(const Take& take);

  uint64_t hits() const { return hits_; }
  const std::set<std::string>& what_was_hit() const { return what_was_hit_; }

 private:
  Capture& capture_;
  std::vector<std::unordered_map<std::string, std::pair<uint64_t, uint64_t>>> seen_;  // hits and sums, by table and key
  uint64_t dropped_ = 0;
  uint64_t hits_ = 0;
  std::set<std::string> what_was_hit_;
};

}  // namespace zond
