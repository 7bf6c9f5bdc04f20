#include "decode/forms/paths.h"

#include <linux/magic.h>
#include <netinet/in.h>

#include <algorithm>
#include <utility>

#include "decode/forms/constants.h"
#include "decode/forms/forms.h"

namespace zond {
namespace {

using namespace file_path;

using FileWords = std::array<uint64_t, kWordCount>;

void put_inode(TextBuffer& out, std::string_view kind, uint64_t inode) {
  out.put(kind);
  out.put(":[");
  out.put_unsigned(inode);
  out.put(']');
}

// As /proc/PID/fd has it.
void put_unnamed_file(TextBuffer& out, uint64_t magic, uint64_t inode, std::string_view name) {
  if (magic == SOCKFS_MAGIC || magic == PIPEFS_MAGIC)
    return put_inode(out, magic == SOCKFS_MAGIC ? "socket" : "pipe", inode);
  if (name.empty() || name == "/") return put_inode(out, "inode", inode);
  if (name.starts_with('[') || magic == ANON_INODE_FS_MAGIC) out.put("anon_inode:");
  out.put(name);
}

void put_socket(TextBuffer& out, const FileWords& words) {
  const auto piece = [&](int index) { return static_cast<uint16_t>(words[kPorts] >> 16 * index); };
  const uint16_t family = piece(2);
  const uint16_t protocol = piece(3);
  if ((family != AF_INET && family != AF_INET6) || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
    return put_inode(out, "socket", words[kInode]);
  const std::string kind = std::string(protocol == IPPROTO_TCP ? "TCP" : "UDP") + (family == AF_INET6 ? "v6" : "");
  if (piece(1) == 0) return put_inode(out, kind, words[kInode]);
  const ByteView bytes(reinterpret_cast<const char*>(words.data()), sizeof words);
  const auto address = [&](bool is_own) {
    return family == AF_INET ? bytes.substr(8 * kAddresses + (is_own ? 4 : 0), 4)
                             : bytes.substr(8 * (is_own ? kOwn6 : kPeer6), 16);
  };
  out.put(kind + ":[");
  put_endpoint(out, address(true), piece(1));
  if (piece(0) != 0) {
    out.put("->");
    put_endpoint(out, address(false), swap_bytes(piece(0)));
  }
  out.put(']');
}

bool put_walked_path(TextBuffer& out, std::string_view text) {
  const char mark = text.front();
  if (mark != kUnnamedMark && mark != kSocketMark) return out.put(text), true;
  text.remove_prefix(1);
  FileWords words{};
  for (size_t i = 0; i < (mark == kSocketMark ? kWordCount : kAddresses); ++i, text.remove_prefix(16)) {
    if (text.size() < 16) return false;
    words[i] = (load<uint64_t>(text.data()) & kHalfBytes) | (load<uint64_t>(&text[8]) & kHalfBytes) << 4;
  }
  mark == kSocketMark ? put_socket(out, words) : put_unnamed_file(out, words[kMagic], words[kInode], text);
  return true;
}

// Walks up the dentries and mounts that were fetched, for as long as they last.
class FetchedChain {
 public:
  FetchedChain(const FormInput& input, size_t first) : input_(input), first_(first) {}

  bool put(TextBuffer& out) {
    const bool is_whole = walk();
    if (is_unnamed_) {
      put_unnamed_file(out, number(first_ + kMagic), number(first_ + kInode), names_.front());
      return true;
    }
    if (!is_whole) out.put(kCutMark);
    if (names_.empty()) out.put('/');
    std::for_each(names_.rbegin(), names_.rend(), [&](std::string_view name) { out.put('/'), out.put(name); });
    return is_whole || !names_.empty();
  }

 private:
  uint64_t number(size_t part) const { return input_.part_number(part).value_or(0); }

  bool walk() {
    size_t mount = first_ + kInode + 1;
    uint64_t address = number(mount) - input_.value.style().addend;
    for (const uint32_t dentries : kDentriesByMount) {
      if (!reaches_root(mount, dentries)) return false;
      mount += 2 + 2 * dentries;
      if (std::exchange(address, number(mount)) == number(mount)) return true;  // It is its own parent.
    }
    return false;
  }

  bool reaches_root(size_t mount, uint32_t dentries) {
    const size_t end = mount + 2 + 2 * size_t{dentries};
    for (size_t part = mount + 2; part < end && number(part) != 0; part += 2) {
      if (number(part) == number(mount + 1)) return true;
      const auto name = input_.part_text(part + 1);
      const bool is_own_parent = part + 2 < end && number(part + 2) == number(part);
      is_unnamed_ = name && is_own_parent && part == first_ + kInode + 3 && number(mount) != 0;
      if (!name || (is_own_parent && !is_unnamed_)) return false;
      names_.push_back(*name);
      if (is_unnamed_) return false;
    }
    return false;
  }

  const FormInput& input_;
  size_t first_;
  std::vector<std::string_view> names_;  // the innermost first
  bool is_unnamed_ = false;
};

bool put_path(TextBuffer& out, const FormInput& input, size_t first_part) {
  if (!input.bytes.empty()) return put_walked_path(out, input.bytes);
  return input.value.part(first_part + kInode) != nullptr && FetchedChain(input, first_part).put(out);
}

bool show_path(TextBuffer& out, const FormInput& input) { return put_path(out, input, 0); }

// "3</etc/passwd>". Its first part is the number.
bool show_descriptor(TextBuffer& out, const FormInput& input) {
  const auto number = static_cast<int32_t>(input.part_number(0).value_or(-1));
  const bool has_name = put_constant(out, input.info, ConstantSet::directory, static_cast<uint32_t>(number));
  if (!has_name) out.put_signed(number);
  const size_t end = out.size();
  out.put('<');
  if (put_path(out, input, 1)) return out.put('>'), true;
  out.truncate(end);
  return has_name;
}

constexpr Form kPathForms[] = {{.name = "path", .show = show_path, .needs_only_parts = true},
                               {.name = "descriptor", .show = show_descriptor, .needs_only_parts = true}};

}  // namespace

std::span<const Form> path_forms() { return kPathForms; }

}  // namespace zond
