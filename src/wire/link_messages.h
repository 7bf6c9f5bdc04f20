#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/messages.h"

// Messages that serve the link itself. Those who make requests never see them.
namespace zond::wire {

// Between machines, each end speaks at least this often, and gives up on one that has been silent for that long.
constexpr uint64_t kHeartbeatInterval = 2 * kSecond;
constexpr uint64_t kLongestSilence = 15 * kSecond;

enum class LinkType : uint8_t { heartbeat = 64, compressed, answers_begun, command_output, surroundings, look };

struct Heartbeat {
  static constexpr LinkType kType = LinkType::heartbeat;
  void members(auto& visit) { visit(); }
};

// Another message, as one block of LZ4.
struct Compressed {
  static constexpr LinkType kType = LinkType::compressed;
  uint8_t type = 0;
  uint32_t size = 0;
  ByteView block;
  void members(auto& visit) { visit(type, size, block); }
};

// Long Answers come in parts, so that the agent never holds a large file. The first file of the next part, which is
// another of these or the Answers, continues the last file of this one.
struct AnswersBegun {
  static constexpr LinkType kType = LinkType::answers_begun;
  std::vector<FileAnswer> files;
  void members(auto& visit) { visit(files); }
};

struct CommandOutput {
  static constexpr LinkType kType = LinkType::command_output;
  bool is_stderr = false;
  ByteView bytes;
  void members(auto& visit) { visit(is_stderr, bytes); }
};

// What zond cannot see from another machine. It comes just before the Welcome.
struct Surroundings {
  static constexpr LinkType kType = LinkType::surroundings;
  std::string kernel_stamp;                 // changes whenever the kernel's symbols, formats or types may have
  std::vector<std::string> dynamic_groups;  // of events, whose formats can change at any time
  std::vector<int32_t> link_tasks;          // they work for zond, as the agent does
  std::string directory;                    // these three are what a command would get
  std::string path;
  std::string library_path;
  void members(auto& visit) { visit(kernel_stamp, dynamic_groups, link_tasks, directory, path, library_path); }
};

// Asks about one file of the target, by a path without wildcards. The last of the Answers is for that file, under the
// path that its links lead to. Those before it tell which paths on the way are links, which zond would ask next.
struct Look {
  static constexpr LinkType kType = LinkType::look;
  enum class Kind : uint8_t {
    link,
    list,  // names, with '/' between them
    content,
    copy,  // a stamp of this version of the file; if zond lacks that, the content comes too, with no path
  };
  Kind kind = Kind::link;
  std::string path;
  bool is_guess = false;               // then a large file is not copied, but gives EFBIG
  std::vector<uint64_t> known_stamps;  // the agent remembers them
  void members(auto& visit) { visit(kind, path, is_guess, known_stamps); }
};

}  // namespace zond::wire
