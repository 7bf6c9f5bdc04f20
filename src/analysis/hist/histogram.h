#pragma once

#include <array>
#include <bit>
#include <compare>

#include "model/stack_table.h"
#include "probe/histogram_spec.h"
#include "symbols/kernel/kernel_symbols.h"

namespace zond {

// One part of a row's key.
struct KeyValue {
  enum class Kind : uint8_t { unknown, number, signed_number, hex, pointer, text, stack };

  Kind kind = Kind::unknown;
  uint64_t number = 0;
  std::string text;                 // beside a number, what it stands for: "-ENOENT", a kernel symbol
  std::vector<std::string> frames;  // innermost first

  auto operator<=>(const KeyValue&) const = default;  // NOLINT(modernize-use-nullptr): its generated `< 0`
};

// Those of --sum. They wrap around, so a signed one is right as it is.
using Sums = std::array<uint64_t, HistogramSpec::kMostSums>;

// Both ends belong to it. All negative values share one.
struct Bucket {
  bool is_negative = false;
  uint64_t low = 0;
  uint64_t high = 0;
  uint64_t hits = 0;
  double mean = 0;
  Sums sums{};

  // A power of two is the top of its bucket.
  static uint64_t exponent_of(uint64_t value) { return value > 1 ? std::bit_width(value - 1) : 0; }
  static Bucket of_exponent(uint64_t exponent);
};

struct HistogramRow {
  std::vector<KeyValue> key;
  uint64_t hits = 0;
  std::vector<Bucket> buckets;  // those with hits, ascending; none without --of
  Sums sums{};

  double mean() const;

  // An estimate: the mean of the bucket that holds that rank.
  double percentile(unsigned percent) const;
};

struct Histogram {
  std::vector<HistogramRow> rows;  // the most hits first
  uint64_t dropped = 0;            // hits for whose key there was no room
  std::array<bool, HistogramSpec::kMostSums> are_sums_signed{};

  // By a key, ascending, or by a sum, the largest first. Any other name leaves it as it is.
  void sort_by(const std::string& name, const HistogramSpec& spec);
};

// A key as bytes, which is cheap to make for each hit. Addresses get their names only in the result.
class PackedKey {
 public:
  void clear() {
    bytes_.clear();
    stacks_.clear();
  }
  void add_unknown() { add(KeyValue::Kind::unknown, 0, {}); }
  void add_number(KeyValue::Kind kind, uint64_t number, std::string_view meaning = {}) { add(kind, number, meaning); }
  void add_text(std::string_view text);
  void add_function(uint64_t address) { add(KeyValue::Kind::text, address, {}); }
  void add_stack(StackId kernel, StackId user);

  // Equal for equal keys, as long as their stacks are held.
  const std::string& bytes() const { return bytes_; }

 private:
  friend class HistogramTable;

  void add(KeyValue::Kind kind, uint64_t number, std::string_view text);

  std::string bytes_;
  std::vector<StackId> stacks_;  // those whose ids are in the bytes
};

// Counts by key and bucket, in at most HistogramSpec::most_cells cells. The buckets are those of the kernel's hist
// triggers, so that its counts and the host's agree.
class HistogramTable {
 public:
  explicit HistogramTable(const HistogramSpec& spec) : spec_(spec) {}

  void add_value(PackedKey& key, uint64_t value, bool is_signed, const Sums& sums = {});

  // For a bucket as the kernel gives it: its exponent, or its lower end.
  void add_bucket(PackedKey& key, uint64_t bucket, bool is_signed, uint64_t hits, uint64_t sum, const Sums& sums = {});

  void add_dropped(uint64_t hits) { dropped_ += hits; }
  void clear();

  Histogram result(const KernelSymbols& symbols) const;

 private:
  struct Cell {
    uint64_t hits = 0;
    uint64_t sum = 0;
    Sums sums{};

    void add(const Cell& more);
  };

  void add(PackedKey& key, uint64_t bucket, bool is_negative, const Cell& more);
  Bucket bucket_of(uint64_t bucket, bool is_negative, const Cell& cell) const;

  const HistogramSpec& spec_;
  std::unordered_map<std::string, Cell> cells_;
  std::vector<HeldStack> stacks_;  // of the cells' keys
  uint64_t dropped_ = 0;
};

}  // namespace zond
