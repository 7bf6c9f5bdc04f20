#pragma once

#include <tuple>

#include "analysis/counts/distribution.h"
#include "analysis/hits/hit.h"
#include "model/totals.h"
#include "model/verbs.h"

namespace zond {

// A line of `count`'s table. What was not measured is empty.
struct CountRow {
  std::string name;
  std::string typed;
  std::optional<uint32_t> cpu;
  uint64_t hits = 0;
  std::optional<uint64_t> total_ns;
  std::optional<uint64_t> self_ns;
  std::optional<uint64_t> avg_ns;
  std::optional<double> variance_ns2;
  std::optional<uint64_t> min_ns;
  std::optional<uint64_t> p50_ns;
  std::optional<uint64_t> p99_ns;
  std::optional<uint64_t> max_ns;
  Moments durations;
  std::string host;  // in a table of several targets

  void set_times(const Moments& timed);
  void members(auto& visit) {
    visit(name, typed, cpu, hits, total_ns, self_ns, avg_ns, variance_ns2, min_ns, p50_ns, p99_ns, max_ns, durations);
  }
};

// By CPU, then largest first (names ascending). With `top`, only that many of each CPU's rows stay.
void arrange(std::vector<CountRow>& rows, CountOrder order, std::optional<size_t> top);

// All that counting needs of a hit. It can be kept, where the hit's event does not last.
struct CountedHit {
  [[gnu::always_inline]] explicit CountedHit(const Hit& hit)
      : site(hit.site),
        duration_ns(hit.duration_ns.value_or(0)),
        self_ns(hit.self_ns.value_or(0)),
        cpu(hit.cpu()),
        counts(hit.counts()),
        is_timed(hit.duration_ns.has_value()),
        has_self(hit.self_ns.has_value()) {}

  // A whole call. `self_ns` counts only with a duration.
  CountedHit(const HitSite* site, uint32_t cpu, bool is_timed, uint64_t duration_ns, uint64_t self_ns)
      : site(site),
        duration_ns(duration_ns),
        self_ns(self_ns),
        cpu(cpu),
        counts(true),
        is_timed(is_timed),
        has_self(is_timed) {}

  const HitSite* site;
  uint64_t duration_ns;
  uint64_t self_ns;
  uint32_t cpu;
  bool counts;
  bool is_timed;
  bool has_self;
};

// A call is counted when it begins and timed when it returns, both for the CPU that it began on.
class Counts {
 public:
  explicit Counts(bool per_cpu) : per_cpu_(per_cpu) {}

  void add(const Hit& hit) { add(CountedHit(hit)); }
  void add(const CountedHit& hit);
  void add(const std::vector<CountedHit>& hits);
  void add(const Total& total);
  void clear() {
    by_site_.clear();
    summed_.clear();
  }

  // Static functions that share a name share a row.
  std::vector<CountRow> rows() const { return merged_rows(per_cpu_); }
  std::vector<CountRow> summed_rows() const { return merged_rows(false); }

 private:
  struct Tally {
    uint64_t hits = 0;
    Distribution durations;
    uint64_t self_ns = 0;
    bool lacks_self = false;  // of a call that was timed

    void add(const CountedHit& hit);
    void merge(const Tally& other);
  };
  struct SiteTallies {
    const HitSite* site = nullptr;
    std::vector<Tally> by_cpu;
  };

  Tally& tally_of(const CountedHit& hit);
  std::vector<CountRow> merged_rows(bool per_cpu) const;

  bool per_cpu_;
  std::vector<SiteTallies> by_site_;
  std::map<std::tuple<std::string, std::string, uint32_t>, Tally> summed_;  // by name, probe and CPU
};

// The same from the rows of other targets. Percentiles cannot be added up.
class SummedCounts {
 public:
  void add(const CountRow& row);
  std::vector<CountRow> rows() const;

 private:
  std::map<std::pair<std::string, std::string>, CountRow> rows_;
};

}  // namespace zond
