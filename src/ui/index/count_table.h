#pragma once

#include "analysis/hits/hit_assembler.h"
#include "ui/index/hit_statistics.h"
#include "ui/index/pass.h"
#include "ui/parameters.h"

namespace zond {

// `count`, with the bars of each row's durations.
class CountTable final : private HitSink {
 public:
  explicit CountTable(std::shared_ptr<Pass> pass);

  std::string rows_json(const Parameters& query) const;

 private:
  void on_hit(const Hit& hit) override { statistics_.add(hit); }

  std::shared_ptr<Pass> pass_;
  HitAssembler assembler_;
  HitStatistics statistics_;
  std::vector<CountRow> summed_;
  std::vector<CountRow> by_cpu_;
};

}  // namespace zond
