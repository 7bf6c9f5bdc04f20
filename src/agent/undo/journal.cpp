#include "agent/undo/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/undo/tracefs.h"

namespace zond::agent {
namespace {

std::string boot_id() {
  std::string id;
  try_read_file("/proc/sys/kernel/random/boot_id", id);
  return id;
}

template <typename Record>
std::string framed(const Record& record) {
  std::string bytes;
  wire::append_frame(bytes, record);
  return bytes;
}

void require_state_directory() {
  if (const int error = make_state_directory()) {
    throw SystemError("cannot create " + state_directory(), error,
                      "zond keeps the journal of its changes there, and changes nothing without one");
  }
}

}  // namespace

Journal Journal::create(const wire::OtherCapture& capture) {
  require_state_directory();
  Journal journal;
  journal.path_ = state_directory() + "/" + capture.session + ".journal";
  journal.file_ = open_file(journal.path_, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  ::flock(journal.file_.get(), LOCK_EX);
  journal.save(Head{.boot_id = boot_id(), .capture = capture});
  return journal;
}

std::vector<Journal> Journal::find_all() {
  std::vector<Journal> journals;
  for (const std::string& path : expand_path(state_directory() + "/*.journal")) {
    Journal journal;
    journal.path_ = path;
    journal.file_ = Fd(::open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
    if (!journal.file_) continue;
    const bool is_running = ::flock(journal.file_.get(), LOCK_EX | LOCK_NB) != 0;
    std::string content;
    // Read by its name: an agent that has just finished removes the file before it lets go of the lock.
    if (try_read_file(path, content) != 0) continue;
    journal.replay(content);
    journal.head_.capture.is_running = is_running;
    if (is_running || journal.head_.boot_id == boot_id()) {
      journals.push_back(std::move(journal));
    } else {
      journal.remove_file();
    }
  }
  return journals;
}

void Journal::replay(const std::string& content) {
  wire::FrameReader reader;
  reader.feed(content);
  try {
    while (const auto frame = reader.next()) {
      if (frame->is<Head>()) head_ = frame->as<Head>();
      if (!frame->is<Entry>()) continue;
      const auto entry = frame->as<Entry>();
      entries_[entry.number] = entry;
    }
  } catch (const Error&) {
    // What stood before the damage is still worth undoing.
  }
  std::erase_if(entries_, [](const auto& numbered) { return numbered.second.undo.empty(); });
}

void Journal::append(const std::string& record) {
  if (const int error = try_write_all(file_.get(), record))
    throw SystemError("cannot write the journal " + path_, error, "zond changes nothing that it could not undo");
}

void Journal::save(const Head& head) {
  head_ = head;
  append(framed(head));
}

void Journal::save(const Entry& entry) {
  append(framed(entry));
  entries_[entry.number] = entry;
}

void Journal::mark_done(uint32_t number) {
  try_write_all(file_.get(), framed(Entry{.number = number}));
  entries_.erase(number);
}

void Journal::remove_file() const { ::unlink(path_.c_str()); }

bool SetupLock::try_acquire() {
  if (!file_) {
    require_state_directory();
    file_ = open_file(state_directory(), O_RDONLY | O_DIRECTORY);
  }
  return ::flock(file_.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace zond::agent
