#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "wire/messages.h"

namespace zond::agent {

// What one capture still has to undo, in a file that outlives the agent. The agent holds a lock on the file, so a
// journal that can be locked is a dead capture's. Changes are only ever appended, and a record cut short is ignored.
class Journal {
 public:
  struct Head {
    static constexpr uint8_t kType = 1;
    std::string boot_id;
    wire::OtherCapture capture;
    std::vector<std::string> probe_users;  // other people's buffers that were seen to enable our probes
    void members(auto& visit) { visit(boot_id, capture, probe_users); }
  };

  struct Entry {
    static constexpr uint8_t kType = 2;
    uint32_t number = 0;
    std::vector<Action> undo;  // empty once done
    std::string borrowed_path;
    std::string borrowed_content;  // as we left it
    void members(auto& visit) { visit(number, undo, borrowed_path, borrowed_content); }
  };

  static Journal create(const wire::OtherCapture& capture);

  // Every journal of this boot. Those of dead captures are locked for the caller.
  static std::vector<Journal> find_all();

  const Head& head() const { return head_; }
  const std::map<uint32_t, Entry>& entries() const { return entries_; }
  uint32_t next_number() const { return entries_.empty() ? 0 : entries_.rbegin()->first + 1; }

  // These throw SystemError if the change cannot be saved.
  void save(const Head& head);
  void save(const Entry& entry);

  // Never throws: undoing goes on even when the disk is full.
  void mark_done(uint32_t number);
  void remove_file() const;

 private:
  void append(const std::string& record);
  void replay(const std::string& content);

  std::string path_;
  Fd file_;
  Head head_;
  std::map<uint32_t, Entry> entries_;
};

// Held by one agent at a time, from its look at the kernel until its capture starts.
class SetupLock {
 public:
  bool try_acquire();
  void release() { file_.close(); }

 private:
  Fd file_;
};

}  // namespace zond::agent
