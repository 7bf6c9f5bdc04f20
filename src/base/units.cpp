#include "base/units.h"

#include <cstdio>
#include <ctime>
#include <limits>
#include <set>
#include <span>

#include "base/strings.h"

namespace zond {
namespace {

struct Unit {
  std::string_view suffix;
  uint64_t factor;
};

// In integers throughout, so that "0.1s" is exactly 100,000,000 ns.
std::optional<uint64_t> parse_quantity(std::string_view text, std::span<const Unit> units, uint64_t bare_unit) {
  const size_t number_length = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string suffix(text.substr(number_length));
  for (char& c : suffix) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 32) : c;
  uint64_t factor = suffix.empty() ? bare_unit : 0;
  for (const Unit& unit : units) {
    if (unit.suffix == suffix) factor = unit.factor;
  }

  std::string_view fraction = text.substr(0, number_length);
  const std::string_view whole = take_until(fraction, '.');
  if (factor == 0 || (whole.empty() && fraction.empty()) || contains(fraction, ".")) return std::nullopt;
  const auto count = whole.empty() ? 0 : parse_number(whole);
  if (!count || *count >= std::numeric_limits<int64_t>::max() / factor) return std::nullopt;

  uint64_t part = 0;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit) part = (part + (*digit - '0') * factor) / 10;
  return *count * factor + part;
}

}  // namespace

uint64_t monotonic_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * kSecond + now.tv_nsec;
}

std::optional<uint64_t> parse_duration(std::string_view text, uint64_t bare_unit) {
  static constexpr Unit kUnits[] = {
      {"ns", 1},           {"us", kMicrosecond},  {"µs", kMicrosecond},  {"ms", kMillisecond},  {"s", kSecond},
      {"m", 60 * kSecond}, {"min", 60 * kSecond}, {"h", 3600 * kSecond}, {"d", 86400 * kSecond}};
  return parse_quantity(text, kUnits, bare_unit);
}

std::optional<uint64_t> parse_size(std::string_view text, uint64_t bare_unit) {
  constexpr uint64_t kGibibyte = 1024 * kMebibyte;
  static constexpr Unit kUnits[] = {{"b", 1},          {"k", kKibibyte},  {"kb", kKibibyte},  {"kib", kKibibyte},
                                    {"m", kMebibyte},  {"mb", kMebibyte}, {"mib", kMebibyte}, {"g", kGibibyte},
                                    {"gb", kGibibyte}, {"gib", kGibibyte}};
  return parse_quantity(text, kUnits, bare_unit);
}

std::optional<std::vector<uint32_t>> parse_cpu_list(std::string_view text) {
  std::set<uint32_t> cpus;
  for (std::string_view range : split(trim(text), ',')) {
    const bool is_range = contains(range, "-");
    const auto first = parse_number<uint32_t>(take_until(range, '-'));
    const auto last = is_range ? parse_number<uint32_t>(range) : first;
    if (!first || !last || *first > *last || *last >= kMaxCpus) return std::nullopt;
    for (uint32_t cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  if (cpus.empty()) return std::nullopt;
  return std::vector<uint32_t>(cpus.begin(), cpus.end());
}

std::string describe_size(uint64_t bytes) {
  if (bytes < kKibibyte) return count_of(bytes, "byte");
  size_t power = 1;
  while (power < 4 && bytes >> 10 * power >= kKibibyte) ++power;
  const uint64_t tenths = ((bytes >> 10 * (power - 1)) * 10 + kKibibyte / 2) / kKibibyte;
  const std::string fraction = tenths % 10 == 0 ? "" : "." + std::to_string(tenths % 10);
  return std::to_string(tenths / 10) + fraction + " " + "KMGT"[power - 1] + "iB";
}

std::string describe_duration(uint64_t ns) {
  if (ns < kMicrosecond) return std::to_string(ns) + " ns";
  const Unit unit = ns < kMillisecond ? Unit{"us", kMicrosecond}
                    : ns < kSecond    ? Unit{"ms", kMillisecond}
                                      : Unit{"s", kSecond};
  const double value = static_cast<double>(ns) / static_cast<double>(unit.factor);
  char text[40];
  std::snprintf(text, sizeof text, "%.*f %s", value < 10 ? 2 : value < 100 ? 1 : 0, value, unit.suffix.data());
  return text;
}

}  // namespace zond
