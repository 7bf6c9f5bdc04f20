#include "model/value_style.h"

#include <algorithm>
#include <cstring>

namespace zond {
namespace {

constexpr int64_t kLargestErrno = 4095;
constexpr int64_t kFirstKernelErrno = 512;
constexpr std::string_view kKernelErrnos[] = {"ERESTARTSYS",
                                              "ERESTARTNOINTR",
                                              "ERESTARTNOHAND",
                                              "ENOIOCTLCMD",
                                              "ERESTART_RESTARTBLOCK",
                                              "EPROBE_DEFER",
                                              "EOPENSTALE",
                                              "ENOPARAM",
                                              "",
                                              "EBADHANDLE",
                                              "ENOTSYNC",
                                              "EBADCOOKIE",
                                              "ENOTSUPP",
                                              "ETOOSMALL",
                                              "ESERVERFAULT",
                                              "EBADTYPE",
                                              "EJUKEBOX",
                                              "EIOCBQUEUED",
                                              "ERECALLCONFLICT",
                                              "ENOGRACE"};

uint64_t keep_bits(uint64_t value, uint32_t bits, bool is_signed) {
  if (bits == 0 || bits >= 64) return value;
  value <<= 64 - bits;
  return is_signed ? static_cast<int64_t>(value) >> (64 - bits) : value >> (64 - bits);
}

}  // namespace

uint64_t ValueStyle::number(uint64_t fetched) const {
  return keep_bits((fetched + addend) >> (shift % 64), bits, is_signed);
}

std::string ValueStyle::name_of(uint64_t number) const {
  for (const Enumerator& enumerator : enumerators) {
    if (keep_bits(enumerator.value, bits, is_signed) == number) return enumerator.name;
  }
  if (!may_be_error) return {};
  const std::string_view error = errno_name(static_cast<int64_t>(0 - keep_bits(number, bits, true)));
  return error.empty() ? std::string() : "-" + std::string(error);
}

std::optional<int64_t> ValueStyle::value_of(std::string_view enumerator_name) const {
  const auto found = std::ranges::find(enumerators, enumerator_name, &Enumerator::name);
  return found != enumerators.end() ? std::optional(found->value) : std::nullopt;
}

// The numbers are the same on every architecture that zond knows.
std::string_view errno_name(int64_t error) {
  if (error <= 0 || error > kLargestErrno) return {};
  if (error >= kFirstKernelErrno)
    return error - kFirstKernelErrno < std::ssize(kKernelErrnos) ? kKernelErrnos[error - kFirstKernelErrno] : "";
  const char* name = ::strerrorname_np(static_cast<int>(error));
  return name != nullptr ? name : "";
}

}  // namespace zond
