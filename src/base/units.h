#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zond {

constexpr uint64_t kMicrosecond = 1'000;
constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kKibibyte = 1024;
constexpr uint64_t kMebibyte = 1024 * kKibibyte;
constexpr uint32_t kMaxCpus = 8192;

uint64_t monotonic_ns();

// "250ms", "1.5s", "2m", in nanoseconds. A bare number counts in `bare_unit`.
std::optional<uint64_t> parse_duration(std::string_view text, uint64_t bare_unit = kSecond);

// "64K", "8M", "1GiB", in bytes. A bare number counts in `bare_unit`.
std::optional<uint64_t> parse_size(std::string_view text, uint64_t bare_unit = 1);

// "0,2-3", in ascending order.
std::optional<std::vector<uint32_t>> parse_cpu_list(std::string_view text);

// Three or four digits and a unit: "812 ns", "1.25 ms".
std::string describe_duration(uint64_t ns);

// "512 bytes", "4 KiB", "1.2 MiB".
std::string describe_size(uint64_t bytes);

}  // namespace zond
