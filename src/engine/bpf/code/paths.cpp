// The kernel's own d_path() is for few kinds of program, and takes locks. This reads the same dentries without any.
#include "engine/bpf/code/paths.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>

#include "decode/forms/paths.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

using namespace file_path;

constexpr uint32_t kMostSteps = 32;  // names and mounts
constexpr uint32_t kLongestName = 255;
constexpr uint32_t kCopySize = 160;

struct PathWalk {
  uint64_t mount;  // these two as a struct path has them
  uint64_t dentry;
  uint64_t root_mount;  // and the task's root likewise
  uint64_t root_dentry;
  uint64_t top_of_mount;
  uint64_t start;  // of the text, which grows towards the front
  uint64_t words[kWordCount];
  char copy[kCopySize];  // of a struct, at its own offsets
  char text[kLongestText + kLongestName + 1];
};
static_assert(sizeof(PathWalk) <= kPathWalkSize);

class PathWriter {
 public:
  PathWriter(Program& program, Label unknown) : program_(program), unknown_(unknown) {
    if (at("path", "mnt") != 0 || at("path", "dentry") != kWord)
      throw EngineCannot("this kernel's struct path is new to zond");
  }

  void write(std::string_view type) {
    const Label done = program_.label();
    const Label unnamed = program_.label();
    if (type == kDentryType) {
      program_.store(dentry_, r0);
      program_.store(mount_, 0);
    } else if (type == kDescriptorType) {
      read_path_of_descriptor();
    } else {
      if (type == kFileType) program_.add(r0, at("file", "f_path"));
      read(mount_, 2 * kWord);
    }
    program_.load(r0, dentry_);
    program_.jump_if(r0, Is::equal, 0, unknown_);
    walk(type != kDentryType, unnamed);
    program_.load(r0, start_);
    program_.keep_bits(r0, kLongestText - 1);
    program_.point_to(r3, text_);
    program_.add(r3, r0);
    program_.jump(done);
    program_.place(unnamed);
    describe_unnamed_file();
    program_.place(done);
  }

 private:
  int32_t at(std::string_view record, std::string_view path) const { return program_.kernel.offset_of(record, path); }

  // From where r0 points.
  void read(Address to, uint32_t size) {
    program_.move(r3, r0);
    program_.read(Helper::read_kernel, to, size);
  }

  // Of the struct that r0 points to, from the first of those members to the last.
  void copy_struct(std::string_view record, std::initializer_list<std::string_view> members) {
    uint32_t first = kCopySize;
    uint32_t size = 0;
    for (const std::string_view member : members) {
      first = std::min<uint32_t>(first, at(record, member));
      size = std::max<uint32_t>(size, at(record, member) + kWord);
    }
    if (size > kCopySize) throw EngineCannot(fmt::format("this kernel's struct {} is new to zond", record));
    program_.add(r0, first);
    read(copy_ + first, size - first);
  }

  // Where the verifier knows the task's type, what hangs from it takes one instruction to read, and not a helper's 150.
  void take_task() { program_.call(is_typed_ ? Helper::typed_task : Helper::task); }
  void follow_typed(int32_t offset) { is_typed_ ? program_.load(r0, {r0, offset}) : program_.follow(offset); }

  void copy_typed(Address to, int32_t offset, uint32_t size) {
    program_.load(r1, {r0, offset}, size);
    program_.store(to, r1, size);
  }

  // The task's root or its working folder.
  void read_path_of_task(Address to, std::string_view member) {
    take_task();
    follow_typed(at("task_struct", "fs"));
    const int32_t offset = at("fs_struct", member);
    if (!is_typed_) return program_.add(r0, offset), read(to, 2 * kWord);
    for (const int32_t word : {0, 8}) copy_typed(to + word, offset + word, kWord);
  }

  void copy_descriptor_table() {
    take_task();
    follow_typed(at("task_struct", "files"));
    follow_typed(at("files_struct", "fdt"));
    program_.jump_if(r0, Is::equal, 0, unknown_);
    if (!is_typed_) return copy_struct("fdtable", {"max_fds", "fd"});
    copy_typed(copy_ + at("fdtable", "max_fds"), at("fdtable", "max_fds"), 4);
    copy_typed(copy_ + at("fdtable", "fd"), at("fdtable", "fd"), kWord);
  }

  void read_path_of_descriptor() {
    const Label found = program_.label();
    program_.extend(r0, 32, true);
    program_.unless(r0, Is::unequal, AT_FDCWD, [&] {
      read_path_of_task(mount_, "pwd");
      program_.jump(found);
    });
    program_.jump_if(r0, Is::less, 0, unknown_);
    program_.store(start_, r0);
    copy_descriptor_table();
    program_.load(r1, start_);
    program_.load(r0, copy_ + at("fdtable", "max_fds"), 4);
    program_.jump_if(r1, Is::not_below, r0, unknown_);
    program_.shift_left(r1, 3);
    program_.load(r0, copy_ + at("fdtable", "fd"));
    program_.add(r0, r1);
    program_.follow(0);
    program_.jump_if(r0, Is::equal, 0, unknown_);
    program_.add(r0, at("file", "f_path"));
    read(mount_, 2 * kWord);
    program_.place(found);
  }

  void note_top_of_mount() {
    program_.load(r0, mount_);
    program_.follow(at("vfsmount", "mnt_root"));
    program_.store(top_of_mount_, r0);
  }

  void go_to_mount_point(Label at_top) {
    program_.load(r0, mount_);
    program_.subtract(r0, at("mount", "mnt"));
    copy_struct("mount", {"mnt_parent", "mnt_mountpoint"});
    program_.load(r0, copy_ + at("mount", "mnt_parent"));
    program_.add(r0, at("mount", "mnt"));
    program_.load(r1, mount_);
    program_.jump_if(r0, Is::equal, r1, at_top);
    program_.store(mount_, r0);
    program_.copy(dentry_, copy_ + at("mount", "mnt_mountpoint"), kWord);
    note_top_of_mount();
  }

  // r1 points to so many bytes before the text, with which it then starts. r2 stays as it is.
  void make_room(Input size, Label full) {
    program_.load(r0, start_);
    program_.subtract(r0, size);
    program_.jump_if(r0, Is::less, kCutMark.size(), full);
    program_.store(start_, r0);
    point_to_start();
  }

  // r0 has start_.
  void point_to_start() {
    program_.keep_bits(r0, kLongestText - 1);
    program_.point_to(r1, text_);
    program_.add(r1, r0);
  }

  void prepend_name(Label full) {
    program_.load(r2, copy_ + at("dentry", "d_name.len"), 4);
    program_.keep_bits(r2, kLongestName);
    program_.point_to(r3, {r2, 1});
    make_room(r3, full);
    program_.store({r1}, int{'/'}, 1);
    program_.add(r1, 1);
    program_.load(r3, copy_ + at("dentry", "d_name.name"));
    program_.call(Helper::read_kernel);
  }

  // The verifier follows a loop once for each turn, and its branches only once if they leave their state in a map.
  void walk(bool has_mount, Label unnamed) {
    const Label again = program_.label();
    const Label next = program_.label();
    const Label is_own_parent = program_.label();
    const Label cut = program_.label();
    const Label whole = program_.label();
    const Label done = program_.label();
    read_path_of_task(root_mount_, "root");
    has_mount ? note_top_of_mount() : program_.copy(mount_, root_mount_, kWord);
    program_.store(start_, kLongestText - 1);
    program_.store(text_ + (kLongestText - 1), 0, 1);
    program_.move(kFound, 0);

    program_.place(again);
    program_.load(r0, dentry_);
    program_.load(r1, root_dentry_);
    program_.load(r2, mount_);
    program_.load(r3, root_mount_);
    program_.flip_bits(r1, r0);
    program_.flip_bits(r2, r3);
    program_.set_bits(r1, r2);
    program_.jump_if(r1, Is::equal, 0, whole);
    if (has_mount) {
      program_.load(r1, top_of_mount_);
      program_.unless(r0, Is::unequal, r1, [&] {
        go_to_mount_point(whole);
        program_.jump(next);
      });
    }
    copy_struct("dentry", {"d_parent", "d_name.len", "d_name.name", "d_inode"});
    program_.load(r0, dentry_);
    program_.load(r1, copy_ + at("dentry", "d_parent"));
    program_.jump_if(r1, Is::equal, 0, unknown_);
    program_.jump_if(r0, Is::equal, r1, is_own_parent);
    program_.store(dentry_, r1);
    prepend_name(cut);
    program_.place(next);
    program_.add(kFound, 1);
    program_.jump_if(kFound, Is::below, kMostSteps, again);
    program_.jump(cut);

    program_.place(is_own_parent);
    program_.load(r0, start_);
    program_.jump_if(r0, Is::equal, kLongestText - 1, has_mount ? unnamed : unknown_);
    program_.place(cut);
    program_.load(r0, start_);
    program_.subtract(r0, kCutMark.size());
    program_.store(start_, r0);
    point_to_start();
    for (size_t i = 0; i < kCutMark.size(); ++i) program_.store(Address{r1} + i, uint8_t(kCutMark[i]), 1);
    program_.jump(done);

    program_.place(whole);
    program_.load(r0, start_);
    program_.jump_if(r0, Is::unequal, kLongestText - 1, done);
    make_room(1, done);
    program_.store({r1}, int{'/'}, 1);
    program_.place(done);
  }

  Address word(Word which) const { return words_ + which * kWord; }

  // start_ has the struct sock.
  void take_from_socket(std::string_view member, Address to, uint32_t size) {
    if (!program_.kernel.has_member("sock", member)) return;
    program_.load(r0, start_);
    program_.add(r0, at("sock", member));
    read(to, size);
  }

  void describe_socket() {
    program_.zero(word(kAddresses), (kWordCount - kAddresses) * kWord);
    program_.load(r0, copy_ + at("dentry", "d_inode"));
    program_.follow(at("socket_alloc", "socket.sk") - at("socket_alloc", "vfs_inode"));
    program_.store(start_, r0);
    take_from_socket("__sk_common.skc_daddr", word(kAddresses), kWord);
    take_from_socket("__sk_common.skc_dport", word(kPorts), 4);
    take_from_socket("__sk_common.skc_family", word(kPorts) + 4, 2);
    take_from_socket("sk_protocol", word(kPorts) + 6, 2);
    take_from_socket("__sk_common.skc_v6_daddr", word(kPeer6), 4 * kWord);  // Its own comes next.
  }

  // The text begins just before a whole word.
  void put_words(char mark, uint32_t count) {
    program_.store(text_ + (kWord - 1), mark, 1);
    program_.move(r2, kHalfBytes);
    program_.move(r3, kPadding);
    for (uint32_t half = 0; half < 2 * count; ++half) {
      program_.load(r0, words_ + half / 2 * kWord);
      if (half % 2 != 0) program_.shift_right(r0, 4);
      program_.keep_bits(r0, r2);
      program_.set_bits(r0, r3);
      program_.store(text_ + (half + 1) * kWord, r0);
    }
    program_.store(text_ + (2 * count + 1) * kWord, 0);
  }

  // Its dentry is in copy_.
  void describe_unnamed_file() {
    const Label done = program_.label();
    program_.load(r0, copy_ + at("dentry", "d_inode"));
    program_.follow(at("inode", "i_ino"));
    program_.store(word(kInode), r0);
    program_.load(r0, dentry_);
    program_.follow(at("dentry", "d_sb"));
    program_.follow(at("super_block", "s_magic"));
    program_.store(word(kMagic), r0);
    program_.unless(r0, Is::unequal, SOCKFS_MAGIC, [&] {
      describe_socket();
      put_words(kSocketMark, kWordCount);
      program_.jump(done);
    });
    put_words(kUnnamedMark, kAddresses);
    program_.load(r3, copy_ + at("dentry", "d_name.name"));
    program_.read(Helper::read_text, text_ + (2 * kAddresses + 1) * kWord, kLongestName);
    program_.place(done);
    program_.point_to(r3, text_ + (kWord - 1));
  }

  Program& program_;
  Label unknown_;
  bool is_typed_ = program_.kernel.features.has_typed_task;
  Address mount_ = program_.path_walk + offsetof(PathWalk, mount);
  Address dentry_ = program_.path_walk + offsetof(PathWalk, dentry);
  Address root_mount_ = program_.path_walk + offsetof(PathWalk, root_mount);
  Address root_dentry_ = program_.path_walk + offsetof(PathWalk, root_dentry);
  Address top_of_mount_ = program_.path_walk + offsetof(PathWalk, top_of_mount);
  Address start_ = program_.path_walk + offsetof(PathWalk, start);
  Address words_ = program_.path_walk + offsetof(PathWalk, words);
  Address copy_ = program_.path_walk + offsetof(PathWalk, copy);
  Address text_ = program_.path_walk + offsetof(PathWalk, text);
};

}  // namespace

void point_to_path(Program& program, std::string_view type, Label unknown) { PathWriter(program, unknown).write(type); }

}  // namespace zond::bpf
