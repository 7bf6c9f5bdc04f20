#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What an engine records of a file, for the forms "path" and "descriptor".
namespace zond::file_path {

// A path of which only the end is known begins with this, and a slash.
constexpr std::string_view kCutMark = "…";

// An engine that can walk a path gives it as text. For a file that has none, the text is one of these marks, some
// words of 8 bytes, and the name of the dentry.
constexpr char kUnnamedMark = 1;  // with the words up to kInode
constexpr char kSocketMark = 2;   // with them all
enum Word : uint8_t {
  kMagic,      // of its file system
  kInode,      // its number
  kAddresses,  // of IPv4: the peer's, then its own
  kPorts,      // 16 bits each: the peer's in network order, its own, the family and the protocol
  kPeer6,
  kOwn6 = kPeer6 + 2,
  kWordCount = kOwn6 + 2,
};

// So that text has no NUL, a word is written as two: its low and then its high halves of bytes, each with this added.
constexpr uint64_t kHalfBytes = 0x0f0f0f0f0f0f0f0f;
constexpr uint64_t kPadding = 0x4040404040404040;

// An engine that can only follow a fixed chain of pointers gives parts in place of the text: kMagic, kInode, and for
// each mount from the innermost on its address, its root, and so many dentries that are each followed by their name.
// ValueStyle::addend is where a struct mount has its vfsmount, whose address the first mount comes as.
constexpr std::array<uint32_t, 6> kDentriesByMount = {7, 4, 3, 2, 1, 0};

}  // namespace zond::file_path
