#pragma once

// It includes nothing, because kernel_constants.h is compiled with another architecture's headers.
namespace zond {

// clang-format off
enum class ConstantSet : unsigned char {
  none, directory, open_flags, at_flags, unlink_flags, access_flags, access_mode, rename_flags, file_type, whence, fcntl, descriptor_flags,
  flock, ioctl, statx_mask, protection, map_flags, remap_flags, advice, file_advice, signal, mask_change, action_flags,
  clone_flags, wait_flags, futex, clock, timer_flags, resource, prctl, random_flags, poll_events, epoll_events,
  epoll_change, creation_flags, family, socket_type, protocol, message_flags, shutdown, socket_level, socket_option,
  tcp_option, arch_prctl, count,
};
// clang-format on

// It names a value whose bits under the mask are its own. A row with a set begins that set, and has no name.
struct Constant {
  const char* name = nullptr;
  unsigned long long value = 0;
  unsigned long long mask = 0;
  ConstantSet set = ConstantSet::none;
};

// NOLINTBEGIN(bugprone-macro-parentheses): a name is pasted
#define ZOND_SET(name) \
  Constant { nullptr, 0, 0, ConstantSet::name }
#define ZOND_FIELD(name, mask) \
  Constant { #name, static_cast < unsigned>(name), static_cast < unsigned>(mask) }
#define ZOND_VALUE(name) \
  Constant { #name, static_cast < unsigned>(name), ~0ULL }
#define ZOND_FLAG(name) \
  Constant { #name, static_cast < unsigned>(name), static_cast < unsigned>(name) }
// NOLINTEND(bugprone-macro-parentheses)

// Each ends with a row of nothing, and has no other if that architecture's headers were not installed.
extern const Constant kX86Constants[];
extern const Constant kArm64Constants[];
extern const Constant kArmConstants[];

}  // namespace zond
