#include "decode/forms/constants.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "symbols/architecture.h"

namespace zond {
namespace {

#define F ZOND_FLAG
#define V ZOND_VALUE

// These are the C library's to define, and the same on every architecture that zond knows.
// clang-format off
constexpr Constant kCommonConstants[] = {
    ZOND_SET(access_mode), V(F_OK), F(R_OK), F(W_OK), F(X_OK),
    ZOND_SET(file_type), ZOND_FIELD(S_IFREG, S_IFMT), ZOND_FIELD(S_IFDIR, S_IFMT), ZOND_FIELD(S_IFLNK, S_IFMT),
    ZOND_FIELD(S_IFCHR, S_IFMT), ZOND_FIELD(S_IFBLK, S_IFMT), ZOND_FIELD(S_IFIFO, S_IFMT),
    ZOND_FIELD(S_IFSOCK, S_IFMT), F(S_ISUID), F(S_ISGID), F(S_ISVTX),
    ZOND_SET(family), V(AF_UNSPEC), V(AF_UNIX), V(AF_INET), V(AF_INET6), V(AF_NETLINK), V(AF_PACKET), V(AF_CAN),
    V(AF_BLUETOOTH), V(AF_ALG), V(AF_VSOCK), V(AF_XDP),
    ZOND_SET(socket_type), ZOND_FIELD(SOCK_STREAM, 0xf), ZOND_FIELD(SOCK_DGRAM, 0xf), ZOND_FIELD(SOCK_RAW, 0xf),
    ZOND_FIELD(SOCK_SEQPACKET, 0xf), F(SOCK_CLOEXEC), F(SOCK_NONBLOCK),
    ZOND_SET(protocol), V(IPPROTO_IP), V(IPPROTO_ICMP), V(IPPROTO_TCP), V(IPPROTO_UDP), V(IPPROTO_IPV6),
    V(IPPROTO_ICMPV6), V(IPPROTO_SCTP), V(IPPROTO_RAW),
    ZOND_SET(message_flags), F(MSG_OOB), F(MSG_PEEK), F(MSG_DONTROUTE), F(MSG_CTRUNC), F(MSG_TRUNC), F(MSG_DONTWAIT),
    F(MSG_EOR), F(MSG_WAITALL), F(MSG_CONFIRM), F(MSG_ERRQUEUE), F(MSG_NOSIGNAL), F(MSG_MORE), F(MSG_WAITFORONE),
    F(MSG_ZEROCOPY), F(MSG_FASTOPEN), F(MSG_CMSG_CLOEXEC),
    ZOND_SET(shutdown), V(SHUT_RD), V(SHUT_WR), V(SHUT_RDWR),
    ZOND_SET(socket_level), V(SOL_IP), V(SOL_SOCKET), V(SOL_TCP), V(SOL_IPV6), V(SOL_PACKET), V(SOL_NETLINK),
    ZOND_SET(socket_option), V(SO_REUSEADDR), V(SO_TYPE), V(SO_ERROR), V(SO_BROADCAST), V(SO_SNDBUF), V(SO_RCVBUF),
    V(SO_KEEPALIVE), V(SO_PRIORITY), V(SO_LINGER), V(SO_REUSEPORT), V(SO_PASSCRED), V(SO_PEERCRED), V(SO_RCVTIMEO_OLD),
    V(SO_SNDTIMEO_OLD), V(SO_BINDTODEVICE), V(SO_ATTACH_FILTER), V(SO_ACCEPTCONN), V(SO_MARK), V(SO_PROTOCOL),
    V(SO_DOMAIN),
    ZOND_SET(tcp_option), V(TCP_NODELAY), V(TCP_MAXSEG), V(TCP_CORK), V(TCP_KEEPIDLE), V(TCP_KEEPINTVL),
    V(TCP_KEEPCNT), V(TCP_DEFER_ACCEPT), V(TCP_INFO), V(TCP_QUICKACK), V(TCP_CONGESTION), V(TCP_USER_TIMEOUT),
    V(TCP_FASTOPEN),
    {}};
// clang-format on

#undef F
#undef V

using ConstantsBySet = std::array<std::vector<Constant>, static_cast<size_t>(ConstantSet::count)>;

ConstantsBySet sorted_into_sets(std::initializer_list<const Constant*> tables) {
  ConstantsBySet sets;
  for (const Constant* row : tables) {
    for (ConstantSet set{}; row->name != nullptr || row->set != ConstantSet::none; ++row) {
      if (row->name == nullptr) set = row->set;
      if (row->name != nullptr) sets[static_cast<size_t>(set)].push_back(*row);
    }
  }
  return sets;
}

const std::vector<Constant>& constants_of(const TraceInfo& info, ConstantSet set) {
  // By InstructionSet, and last for a machine that is not known.
  static const ConstantsBySet kAll[] = {sorted_into_sets({kX86Constants, kCommonConstants}),
                                        sorted_into_sets({kArm64Constants, kCommonConstants}),
                                        sorted_into_sets({kArmConstants, kCommonConstants}),
                                        {}};
  const Architecture* architecture = Architecture::of_uname(info.machine);
  return kAll[architecture != nullptr ? static_cast<size_t>(architecture->instruction_set) : 3]
             [static_cast<size_t>(set)];
}

}  // namespace

std::string_view name_of_constant(const TraceInfo& info, ConstantSet set, uint64_t number) {
  for (const Constant& constant : constants_of(info, set)) {
    if (constant.value == number) return constant.name;
  }
  return {};
}

bool put_constant(TextBuffer& out, const TraceInfo& info, ConstantSet set, uint64_t number) {
  const std::string_view name = name_of_constant(info, set, number);
  out.put(name);
  return !name.empty();
}

void put_constants(TextBuffer& out, const TraceInfo& info, ConstantSet set, uint64_t number) {
  const size_t start = out.size();
  uint64_t named = 0;
  for (const Constant& constant : constants_of(info, set)) {
    if ((number & constant.mask) != constant.value || (named & constant.mask) != 0) continue;
    if (out.size() != start) out.put('|');
    out.put(constant.name);
    named |= constant.mask;
  }
  const uint64_t rest = number & ~named;
  if (out.size() != start && rest == 0) return;
  if (out.size() != start) out.put('|');
  if (rest > 9) out.put("0x");
  out.put_hex(rest);
}

}  // namespace zond
