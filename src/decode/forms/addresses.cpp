// The forms of network addresses.
#include <arpa/inet.h>

#include "decode/forms/constants.h"
#include "decode/forms/forms.h"
#include "decode/print/kernel_printf.h"

namespace zond {
namespace {

bool put_internet_address(TextBuffer& out, ByteView address, int family) {
  char text[INET6_ADDRSTRLEN];
  if (address.size() < (family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr))) return false;
  return out.put(::inet_ntop(family, address.data(), text, sizeof text)), true;
}

bool show_ip4(TextBuffer& out, const FormInput& input) {
  char bytes[4];
  store<uint32_t>(bytes, input.number, needs_swap(input.info.layout.big_endian));
  return put_internet_address(out, input.bytes.empty() ? ByteView(bytes, sizeof bytes) : input.bytes, AF_INET);
}

bool show_ip6(TextBuffer& out, const FormInput& input) { return put_internet_address(out, input.bytes, AF_INET6); }

bool show_mac(TextBuffer& out, const FormInput& input) {
  return put_hex_bytes(out, input.bytes.substr(0, 6), ':'), input.bytes.size() >= 6;
}

// The name of an abstract socket begins with a NUL, for which '@' is customary.
void put_socket_path(TextBuffer& out, ByteView path) {
  if (path.size() > 1 && path[0] == '\0' && path[1] != '\0') {
    out.put('@');
    path.remove_prefix(1);
  }
  out.put(path.empty() || path[0] == '\0' ? "AF_UNIX" : path.substr(0, path.find('\0')));
}

// Its part, if it has one, says how long it is.
bool show_sockaddr(TextBuffer& out, const FormInput& input) {
  const ByteView bytes = input.bytes.substr(0, input.part_number(0).value_or(SIZE_MAX));
  if (bytes.size() < 2) return false;
  const uint64_t family = input.number_at(0, 2);
  if (family == AF_UNIX) return put_socket_path(out, bytes.substr(2)), true;
  if (family != AF_INET && family != AF_INET6) return put_constants(out, input.info, ConstantSet::family, family), true;
  const auto [start, size] = family == AF_INET ? std::pair(4U, 4U) : std::pair(8U, 16U);
  if (bytes.size() < start + size) return false;
  return put_endpoint(out, bytes.substr(start, size), load<uint16_t>(&bytes[2], needs_swap(true))), true;
}

void erase_after_address(const TypedValue& value, std::string& record) {
  if (value.field() == nullptr || value.field()->bytes(record).size() < 4) return;
  const ByteView bytes = value.field()->bytes(record);
  const auto family = load<uint16_t>(bytes.data(), value.field()->swap);
  erase_bytes(record, bytes,
              family == AF_UNIX    ? bytes.find('\0', 3)
              : family == AF_INET6 ? sizeof(sockaddr_in6)
                                   : sizeof(sockaddr_in));
}

constexpr Form kAddressForms[] = {
    {"ip4", show_ip4},
    {"ip6", show_ip6},
    {"mac", show_mac},
    {.name = "sockaddr", .show = show_sockaddr, .bytes = 112, .erase_excess = erase_after_address}};

}  // namespace

std::span<const Form> address_forms() { return kAddressForms; }

void put_endpoint(TextBuffer& out, ByteView address, uint16_t port) {
  const bool is_long = address.size() == sizeof(in6_addr);
  if (is_long) out.put('[');
  put_internet_address(out, address, is_long ? AF_INET6 : AF_INET);
  out.put(is_long ? "]:" : ":");
  out.put_unsigned(port);
}

}  // namespace zond
