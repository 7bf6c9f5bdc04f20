#pragma once

#include <mutex>

#include "analysis/hits/hit_assembler.h"
#include "analysis/hits/stack_joiner.h"
#include "ui/index/hit_choice.h"
#include "ui/index/hit_store.h"
#include "ui/index/pass.h"

namespace zond {

// `trace`: a row for each hit and each gap. Several threads may ask.
class HitList final : private HitSink {
 public:
  // The query has the HitChoice.
  HitList(std::shared_ptr<Pass> pass, const Parameters& query);

  // Times count from `origin_ns`.
  std::string rows_json(const Parameters& query, uint64_t origin_ns) const;

  // The row of that `number`, or the first `at` that time, which with `lane` must be on that lane of the timeline.
  std::string row_json(const Parameters& query, uint64_t origin_ns) const;

 private:
  // It goes on over several requests, so that each is quick.
  struct Search {
    std::string text;
    std::vector<uint64_t> matches;  // a bit for each row
    size_t searched = 0;
    size_t found = 0;

    // How many matches come before that row.
    size_t rank_of(size_t number) const;
    std::vector<size_t> numbers(size_t first, size_t count) const;
  };

  void on_hit(const Hit& hit) override;
  void on_loss(const Loss& loss) override { store_.add(loss); }
  void search_on(const std::string& text) const;
  size_t number_at(uint64_t ts_ns, std::string_view lane) const;

  std::shared_ptr<Pass> pass_;
  HitChoice is_chosen_;
  HitStore store_;
  RecordedStackJoiner joiner_;
  HitAssembler assembler_;
  mutable std::mutex search_mutex_;
  mutable Search search_;
};

}  // namespace zond
